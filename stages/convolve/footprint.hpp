#pragma once

// The samples under the kernel at one output.

#include "engine/backends/columns.hpp"
#include "stages/convolve/block_grid.hpp"
#include "stages/convolve/filter_call.hpp"
#include "stages/convolve/rounding.hpp"

/// For a loop that seldom runs, and whose copies would only crowd a GPU's instruction cache.
#ifdef __CUDA_ARCH__
#define REFOCAL_ROLLED _Pragma("unroll 1")
#else
#define REFOCAL_ROLLED
#endif

namespace refocal {

template <class T>
using InDouble = std::conditional_t<kIsComplex<T>, Complex<double>, double>;

/// Applies a function of a real number to each part of a value.
template <class T, class Function>
REFOCAL_HD auto each_part(T value, const Function& function) {
  if constexpr (kIsComplex<T>) {
    return Complex<decltype(function(value.re))>{function(value.re), function(value.im)};
  } else {
    return function(value);
  }
}

template <class Real, class T>
REFOCAL_HD auto in_precision(T value) {
  return each_part(value, [](RealOf<T> part) { return static_cast<Real>(part); });
}

/// With zero for each part that is NaN or Inf.
template <class T>
REFOCAL_HD T finite_parts(T value) {
  return each_part(value, [](RealOf<T> part) { return is_finite(part) ? part : RealOf<T>{0}; });
}

/// Calls visit(column, sample) along the row of `count` samples that starts at a site.
template <class In, class Tap, class Visit>
REFOCAL_HD void for_each_sample(const FilterChunk<In, Tap>& chunk, const Site& start, Index count, Columns columns,
                                const Visit& visit) {
  const WindowedAxis& x = chunk.layout.x;
  const Index row = add_offsets(start.box.input, chunk.layout.locate_row(start.z, start.y));
  auto column = columns.begin();
  if (row == kNowhere) {
    REFOCAL_ROLLED
    for (; column != columns.end(); ++column) visit(*column, In{});
    return;
  }
  const auto fold_up_to = [&](Index end) {
    if (x.boundary == Boundary::zero) {
      REFOCAL_ROLLED
      for (; column != end; ++column) visit(*column, In{});
    }
    REFOCAL_ROLLED
    for (; column != end; ++column) {
      const Index offset = x.locate(start.x + *column);
      visit(*column, offset == kNowhere ? In{} : chunk.input[row + offset]);
    }
  };
  const WindowedAxis::Stretch stretch = x.stretch(start.x, static_cast<int>(count));
  fold_up_to(std::min<Index>(stretch.begin, columns.end()));
  const In* const input = chunk.input;
  const Index origin = row + stretch.origin;
  const Index stride = x.input_stride;
  for (const Index end = std::min<Index>(stretch.end, columns.end()); column != end; ++column)
    visit(*column, input[origin + *column * stride]);
  fold_up_to(columns.end());
}

template <class In, class Tap>
class Footprint {
 public:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  REFOCAL_HD Footprint(const FilterChunk<In, Tap>& chunk, const Site& site) : chunk_(chunk), site_(site) {}

  /// Whether the probes show that the sum of |sample| * |tap| reaches the threshold, or is not finite.
  [[nodiscard]] REFOCAL_HD bool outweighs(Real threshold, const Probe<Real>* probes, int count) const {
    const WindowedLayout& layout = chunk_.layout;
    return outweighs(threshold, probes, count, [&](const Probe<Real>& probe) {
      const Index row = add_offsets(site_.box.input, layout.locate_row(site_.z + probe.z, site_.y + probe.y));
      const Index offset = add_offsets(row, layout.x.locate(site_.x + probe.x));
      return offset == kNowhere ? In{} : chunk_.input[offset];
    });
  }

  /// The same, for a caller that has a quicker way to a probe's sample.
  template <class SampleAt>
  [[nodiscard]] REFOCAL_HD static bool outweighs(Real threshold, const Probe<Real>* probes, int count,
                                                 const SampleAt& sample_at) {
    Real weight = 0;
    REFOCAL_ROLLED
    for (int first = 0; first < count && weight < threshold; first += kProbesAtOnce) {
      for (int i = 0; i < kProbesAtOnce; ++i) {
        const Probe<Real> probe = probes[first + i];
        weight += size_of(sample_at(probe)) * probe.magnitude;
      }
    }
    return !(weight < threshold);
  }

  /// The same by the taps that are nearest to one probe, among those that fall on the data.
  [[nodiscard]] REFOCAL_HD bool outweighs_near(const Probe<Real>& probe, Real threshold) const {
    constexpr Index kTaps = 32;
    constexpr Index kColumnsInAPlane = 8;
    const WindowedLayout& layout = chunk_.layout;
    const Span columns = taps_on_data(layout.x, site_.x).around(probe.x, layout.y.taps > 1 ? kColumnsInAPlane : kTaps);
    const Span rows = taps_on_data(layout.y, site_.y).around(probe.y, kTaps / std::max<Index>(columns.size(), 1));
    const Span planes =
        taps_on_data(layout.z, site_.z).around(probe.z, kTaps / std::max<Index>(columns.size() * rows.size(), 1));
    Real weight = 0;
    REFOCAL_ROLLED
    for (Index z = planes.begin; z < planes.end; ++z) {
      REFOCAL_ROLLED
      for (Index y = rows.begin; y < rows.end && weight < threshold; ++y) {
        const Tap* const taps = chunk_.taps + (z * layout.y.taps + y) * layout.x.taps + columns.begin;
        for_each_sample(chunk_, site_.moved(z, y, columns.begin), columns.size(), Columns(0, columns.size(), 1),
                        [&](Index tap, In sample) { weight += size_of(sample) * size_of(taps[tap]); });
      }
    }
    return !(weight < threshold);
  }

  /// Whether some taps fall on the zeros beyond the edges.
  [[nodiscard]] REFOCAL_HD bool is_cut() const {
    const WindowedLayout& layout = chunk_.layout;
    return taps_on_data(layout.z, site_.z).size() < layout.z.taps ||
           taps_on_data(layout.y, site_.y).size() < layout.y.taps ||
           taps_on_data(layout.x, site_.x).size() < layout.x.taps;
  }

  /// What `sum` costs, in taps.
  [[nodiscard]] REFOCAL_HD Index cost() const {
    constexpr Index kCostOfRow = 16;
    const WindowedLayout& layout = chunk_.layout;
    return taps_on_data(layout.z, site_.z).size() * taps_on_data(layout.y, site_.y).size() *
           (taps_on_data(layout.x, site_.x).size() + kCostOfRow);
  }

  /// The output by its definition.
  [[nodiscard]] REFOCAL_HD Out sum() const {
    const WindowedLayout& layout = chunk_.layout;
    const Span planes = taps_on_data(layout.z, site_.z);
    const Span rows = taps_on_data(layout.y, site_.y);
    const Span columns = taps_on_data(layout.x, site_.x);
    InDouble<Out> total{};
    REFOCAL_ROLLED
    for (Index z = planes.begin; z < planes.end; ++z) {
      REFOCAL_ROLLED
      for (Index y = rows.begin; y < rows.end; ++y) {
        REFOCAL_ROLLED
        for (Index x = columns.begin; x < columns.end; x += kTapsAtOnce) {
          const Tap* const taps = chunk_.taps + (z * layout.y.taps + y) * layout.x.taps + x;
          const auto count = static_cast<int>(std::min(+kTapsAtOnce, columns.end - x));
          total = total + in_precision<double>(sum_row(site_.moved(z, y, x), taps, count));
        }
      }
    }
    return in_precision<Real>(total);
  }

 private:
  /// Summed apart, which bounds the rounding error.
  static constexpr Index kTapsAtOnce = 256;

  struct Span {
    Index begin;
    Index end;

    [[nodiscard]] REFOCAL_HD Index size() const { return end - begin; }

    /// At most `count` of its taps, as near to `centre` as can be.
    [[nodiscard]] REFOCAL_HD Span around(Index centre, Index count) const {
      if (size() <= count) return *this;
      const Index first = std::clamp(centre - count / 2, begin, end - count);
      return {first, first + count};
    }
  };

  /// Leaves out those that fall on the zeros beyond the edges.
  REFOCAL_HD static Span taps_on_data(const WindowedAxis& axis, Index output) {
    if (axis.boundary != Boundary::zero) return {0, axis.taps};
    const Index first = axis.start + output;
    return {std::clamp<Index>(-first, 0, axis.taps), std::clamp<Index>(axis.extent - first, 0, axis.taps)};
  }

  [[nodiscard]] REFOCAL_HD Out sum_row(const Site& start, const Tap* taps, int count) const {
    Out sum{};
    int done = 0;
#ifndef __CUDA_ARCH__
    done = sum_in_lanes(start, taps, count, sum);
#endif
    for_each_sample(chunk_, start, count, Columns(done, count, 1),
                    [&](Index tap, In sample) { add_product(sum, sample, taps[tap]); });
    return sum;
  }

  /// Adds what fills a CPU's vectors, and returns how many taps that was.
  int sum_in_lanes(const Site& start, const Tap* taps, int count, Out& sum) const {
    constexpr int kLanes = 8;
    const WindowedAxis::Stretch stretch = chunk_.layout.x.stretch(start.x, count);
    const Index row = add_offsets(start.box.input, chunk_.layout.locate_row(start.z, start.y));
    if (row == kNowhere || stretch.begin > 0 || stretch.end < kLanes || chunk_.layout.x.input_stride != 1) return 0;
    const In* const samples = chunk_.input + row + stretch.origin;
    std::array<Out, kLanes> lanes{};
    int done = 0;
    for (; done + kLanes <= stretch.end; done += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) add_product(lanes[lane], samples[done + lane], taps[done + lane]);
    }
    for (const Out lane : lanes) sum = sum + lane;
    return done;
  }

  const FilterChunk<In, Tap>& chunk_;
  Site site_;
};

}  // namespace refocal
