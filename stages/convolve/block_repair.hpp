#pragma once

// Does a failed block again in double, and gives NaN and Inf their footprints. A group of threads takes one block,
// and offers:
//
//   Value, samples()   room for a block of doubles, real or complex
//   counts()           room for a block of integers, which transforms overwrite
//   for_each_row(z, y, x, visit)   shares out a box, as visit(z, y, Columns), and waits for all
//   max(v), sum(v)     reduce a value over the group
//   keep_as_gains()    keeps the spectrum of the samples
//   filter()           multiplies the spectrum of the samples by the gains, in place and unscaled
//   accumulate_rows()  makes each row of counts its running sum

#include "stages/convolve/blocks.hpp"

namespace refocal {

template <class In, class Tap, class Group>
class BlockRepairer {
 public:
  REFOCAL_HD BlockRepairer(const BlockedChunk<In, Tap>& blocked, const BlocksCall& call, Group& group)
      : blocked_(blocked), layout_(blocked.chunk.layout), grid_(blocked.blocks.grid), call_(call), group_(group) {}

  REFOCAL_HD void redo_in_double(Index block) {
    corner_ = grid_.corner_of(block, layout_);
    load_gains(Gains::taps);
    const Scaled scaled = load_scaled_samples();
    group_.filter();

    double peak = 0;
    for_each_place([&](Index place) { peak = std::max(peak, size_of(group_.samples()[place])); });
    // Few samples are as large as the largest, so this is tighter than in single precision. Noise peaks at 4 sigma.
    const double error =
        kTransformError<double> * std::max(4 * scaled.rms * call_.scaled_rounding.gain, group_.max(peak));
    // What is within the error of zero becomes zero, which keeps counts from going negative and doubles the error.
    const bool all_right = frame_outweighs(2 * error / call_.scaled_rounding.floor, scaled.exponent);
    if (!all_right) count_samples([](In sample) { return size_of(sample) != 0 ? Count{1} : 0; });

    const int exponent = scaled.exponent + call_.scaled_rounding.tap_exponent;
    const double half = ldexp(1.0, exponent / 2);
    const double rest = ldexp(1.0, exponent - exponent / 2);
    const double threshold = all_right ? 0 : 2 * error / blocked_.rounding.tolerance;
    for_each_output([&](const Site& site, Index place) {
      const Value value = group_.samples()[place];
      Out& output = blocked_.chunk.output[site.output_offset(layout_)];
      output = size_of(value) <= error ? Out{} : narrow(value * half * rest);
      if (size_of(value) >= threshold || count_under_kernel(site) == 0) return;
      static_cast<void>(blocked_.verify(site, static_cast<Real>(threshold * half * rest), 3, [](int) { return true; }));
    });
  }

  /// A sum with terms that are not finite is Inf if all of those are Inf of one sign, and else NaN. The sum of their
  /// signs tells which, if a NaN has none.
  REFOCAL_HD void propagate_non_finite(Index block) {
    corner_ = grid_.corner_of(block, layout_);
    double infinite = 0;
    const auto count_non_finite = [&](In sample) {
      const Complex<Real> parts = promote<Complex<Real>>(sample);
      if (std::isinf(parts.re) || std::isinf(parts.im)) infinite = 1;
      return (is_finite(parts.re) ? 0 : Count{1}) + (is_finite(parts.im) ? 0 : Count{1} << kCountBits);
    };
    count_samples(count_non_finite);
    const bool has_signs = group_.max(infinite) > 0;
    if (has_signs) {
      load_gains(Gains::signs);
      visit_samples([&](const Site& /*site*/, Index place, In sample) {
        group_.samples()[place] =
            promote<Value>(each_part(sample, [](Real part) { return std::isinf(part) ? sign_of(part) : 0.0; }));
      });
      group_.filter();
      count_samples(count_non_finite);
    }
    for_each_output([&](const Site& site, Index place) {
      const Count counts = count_under_kernel(site);
      if (counts == 0) return;
      const Count real = counts % (Count{1} << kCountBits);
      const Count imaginary = counts >> kCountBits;
      const auto signs = promote<Complex<double>>(has_signs ? group_.samples()[place] : Value{});
      Out& output = blocked_.chunk.output[site.output_offset(layout_)];
      if constexpr (kIsComplex<Out>) {
        set_non_finite(output.re, kIsComplex<Tap> ? real + imaginary : real, signs.re);
        set_non_finite(output.im, kIsComplex<Tap> ? real + imaginary : imaginary, signs.im);
      } else {
        set_non_finite(output, real, signs.re);
      }
    });
  }

 private:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;
  using Value = typename Group::Value;
  /// One integer counts real parts in its lower half, and imaginary ones in its upper.
  static constexpr int kCountBits = 32;

  enum class Gains : std::uint8_t { none, taps, signs };

  struct Scaled {
    int exponent;
    double rms;
  };

  REFOCAL_HD static double sign_of(Real value) { return value > 0 ? 1 : value < 0 ? -1 : 0; }

  REFOCAL_HD static Out narrow(Value value) {
    if constexpr (kIsComplex<Value> && !kIsComplex<Out>) {
      return static_cast<Real>(value.re);
    } else {
      return in_precision<Real>(value);
    }
  }

  REFOCAL_HD static void set_non_finite(Real& output, Count terms, double signs) {
    using Limits = std::numeric_limits<Real>;
    if (terms == 0) return;
    const bool agree = std::abs(signs) > static_cast<double>(terms) - 0.5;
    output = !agree ? Limits::quiet_NaN() : signs > 0 ? Limits::infinity() : -Limits::infinity();
  }

  [[nodiscard]] REFOCAL_HD Index row_at(Index z, Index y) const { return (z * grid_.y.size + y) * grid_.x.size; }

  template <class Visit>
  REFOCAL_HD void for_each_place(const Visit& visit) {
    group_.for_each_row(1, 1, grid_.samples(), [&](Index /*z*/, Index /*y*/, Columns places) {
      for (const Index place : places) visit(place);
    });
  }

  template <class Visit>
  REFOCAL_HD void visit_samples(const Visit& visit) {
    group_.for_each_row(grid_.z.size, grid_.y.size, grid_.x.size, [&](Index z, Index y, Columns columns) {
      const Site start = corner_.moved(z, y, 0);
      const Index row = row_at(z, y);
      for_each_sample(blocked_.chunk, start, grid_.x.size, columns,
                      [&](Index x, In sample) { visit(start.moved(0, 0, x), row + x, sample); });
    });
  }

  template <class Visit>
  REFOCAL_HD void for_each_output(const Visit& visit) {
    group_.for_each_row(std::min(grid_.z.step, layout_.z.outputs - corner_.z),
                        std::min(grid_.y.step, layout_.y.outputs - corner_.y),
                        std::min(grid_.x.step, layout_.x.outputs - corner_.x), [&](Index z, Index y, Columns columns) {
                          for (const Index x : columns) visit(corner_.moved(z, y, x), row_at(z, y) + x);
                        });
  }

  /// Tap k goes to -k, since a filter correlates.
  REFOCAL_HD void load_gains(Gains wanted) {
    if (gains_ == wanted) return;
    gains_ = wanted;
    const double scale = ldexp(1.0, -call_.scaled_rounding.tap_exponent);
    const auto size = static_cast<double>(grid_.samples());
    const auto weigh = [&](Real part) { return (wanted == Gains::signs ? sign_of(part) : part * scale) / size; };
    const auto mirrored = [](Index tap, const BlockAxis& axis) { return tap == 0 ? 0 : axis.size - tap; };
    for_each_place([&](Index place) { group_.samples()[place] = Value{}; });
    group_.for_each_row(layout_.z.taps, layout_.y.taps, layout_.x.taps, [&](Index z, Index y, Columns columns) {
      const Tap* const taps = blocked_.chunk.taps + (z * layout_.y.taps + y) * layout_.x.taps;
      Value* const row = group_.samples() + row_at(mirrored(z, grid_.z), mirrored(y, grid_.y));
      for (const Index x : columns) row[mirrored(x, grid_.x)] = promote<Value>(each_part(taps[x], weigh));
    });
    group_.keep_as_gains();
  }

  REFOCAL_HD Scaled load_scaled_samples() {
    double peak = 0;
    visit_samples([&](const Site& /*site*/, Index place, In sample) {
      const auto value = promote<Value>(in_precision<double>(finite_parts(sample)));
      group_.samples()[place] = value;
      peak = std::max(peak, size_of(value));
    });
    const int exponent = scaling_exponent(group_.max(peak));
    const double scale = ldexp(1.0, -exponent);
    double energy = 0;
    for_each_place([&](Index place) {
      const Value value = group_.samples()[place] * scale;
      group_.samples()[place] = value;
      energy += size_of(value) * size_of(value);
    });
    return {exponent, std::sqrt(group_.sum(energy) / static_cast<double>(grid_.samples()))};
  }

  /// Whether some output of the frame surely weighs this much: one of the block's own, or one that a large sample of
  /// the block reaches through a large tap.
  REFOCAL_HD bool frame_outweighs(double wanted, int sample_exponent) {
    double weight = 0;
    for_each_output(
        [&](const Site& /*site*/, Index place) { weight = std::max(weight, size_of(group_.samples()[place])); });
    if (group_.max(weight) >= wanted) return true;
    const double sample_scale = ldexp(1.0, -sample_exponent);
    const double tap_scale = ldexp(1.0, -call_.scaled_rounding.tap_exponent);
    const auto& frame = call_.frame;
    visit_samples([&](const Site& site, Index /*place*/, In sample) {
      const double size = size_of(finite_parts(sample)) * sample_scale;
      for (int i = 0; i < blocked_.probe_count && weight < wanted; ++i) {
        const Probe<Real>& probe = blocked_.probes[i];
        if (size * (probe.magnitude * tap_scale) < wanted) return;
        if (frame[0].holds(site.z - probe.z) && frame[1].holds(site.y - probe.y) && frame[2].holds(site.x - probe.x))
          weight = wanted;
      }
    });
    return group_.max(weight) >= wanted;
  }

  /// Makes a summed-area table of count_of(sample).
  template <class CountOf>
  REFOCAL_HD void count_samples(const CountOf& count_of) {
    Count* const counts = group_.counts();
    visit_samples([&](const Site& /*site*/, Index place, In sample) { counts[place] = count_of(sample); });
    group_.accumulate_rows();
    const auto accumulate = [](Count* first, Index rows, Index pitch, Columns columns) {
      for (Count* row = first + pitch; row < first + rows * pitch; row += pitch) {
        for (const Index x : columns) row[x] += row[x - pitch];
      }
    };
    group_.for_each_row(grid_.z.size, 1, grid_.x.size, [&](Index z, Index /*y*/, Columns columns) {
      accumulate(counts + row_at(z, 0), grid_.y.size, row_at(0, 1), columns);
    });
    if (grid_.z.size == 1) return;
    group_.for_each_row(1, 1, row_at(1, 0), [&](Index /*z*/, Index /*y*/, Columns columns) {
      accumulate(counts, grid_.z.size, row_at(1, 0), columns);
    });
  }

  [[nodiscard]] REFOCAL_HD Count count_under_kernel(const Site& site) const {
    const auto between = [](Index first, Index taps, const auto& up_to) {
      return up_to(first + taps - 1) - (first > 0 ? up_to(first - 1) : 0);
    };
    return between(site.z - corner_.z, layout_.z.taps, [&](Index z) {
      return between(site.y - corner_.y, layout_.y.taps, [&](Index y) {
        return between(site.x - corner_.x, layout_.x.taps, [&](Index x) { return group_.counts()[row_at(z, y) + x]; });
      });
    });
  }

  const BlockedChunk<In, Tap>& blocked_;
  const WindowedLayout& layout_;
  const BlockGrid& grid_;
  const BlocksCall& call_;
  Group& group_;
  Site corner_;
  /// The gains that the group holds, which serve its next block too.
  Gains gains_ = Gains::none;
};

}  // namespace refocal
