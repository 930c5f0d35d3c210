#pragma once

// Checks one output of overlap-save against the samples under the kernel there, which are its footprint.

#include <utility>

#include "stages/convolve/rounding.hpp"
#include "stages/convolve/samples.hpp"

namespace refocal {

template <class In, class Tap>
class Footprint {
 public:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  /// The filter has at most `axes` axes. A constant there removes the code for the others.
  REFOCAL_HD Footprint(const FilterChunk<In, Tap>& chunk, const Site& site, int axes = 3)
      : chunk_(chunk), site_(site), axes_(axes), origin_(site.box.input) {
    if (axes > 2) z_ = clip(chunk.layout.z, site.z);
    if (axes > 1) y_ = clip(chunk.layout.y, site.y);
    x_ = clip(chunk.layout.x, site.x);
  }

  /// Whether some taps fall beyond the edges of the data.
  [[nodiscard]] REFOCAL_HD bool is_clipped() const { return is_clipped_; }

  /// Whether the probes show that the sum of |sample| * |tap| reaches the threshold, or is not finite. Those beyond an
  /// edge are passed over.
  [[nodiscard]] REFOCAL_HD bool outweighs(Real threshold, const Probe<Real>* probes, int count) const {
    if (is_clipped_) count = std::min(count, +kProbesNearAnEdge);
    Real weight = 0;
    REFOCAL_ROLLED
    for (int first = 0; first < count && weight < threshold; first += kProbesAtOnce) {
      for (int i = 0; i < kProbesAtOnce; ++i) {
        const Probe<Real> probe = probes[first + i];
        const bool inside = x_.holds(probe.x) && (axes_ < 2 || y_.holds(probe.y)) && (axes_ < 3 || z_.holds(probe.z));
        weight += size_of(inside ? *sample_at(probe.z, probe.y, probe.x) : In{}) * probe.magnitude;
      }
    }
    return !(weight < threshold);
  }

  /// Sums the output tap by tap, from the kernel's largest tap on, and stores it. But if the weight reaches the
  /// threshold on the way, the transform's result is right and stays. It calls spend(cost) as it goes, and gives up
  /// with false if that returns false.
  template <class Spend>
  [[nodiscard]] REFOCAL_HD bool sum_if_light(Real threshold, const Probe<Real>& largest, const Spend& spend) const {
    const WindowedLayout& layout = chunk_.layout;
    const Span planes = axes_ > 2 && is_folded_ ? Span::of(layout.z) : z_;
    const Span rows = axes_ > 1 && is_folded_ ? Span::of(layout.y) : y_;
    const Span columns = is_folded_ ? Span::of(layout.x) : x_;
    // Beside a left or right edge, the rows are too short to make good segments.
    const bool vertical = axes_ > 1 && !is_folded_ && columns.size() * 2 < rows.size();
    const Span along = vertical ? rows : columns;
    const Walk each_plane(planes, largest.z, 1);
    const Walk each_line(vertical ? columns : rows, vertical ? largest.x : largest.y, 1);
    const Walk each_segment(along, vertical ? largest.y : largest.x, kSegmentTaps);

    InDouble<Out> total{};
    Real weight = 0;
    int unpaid = 0;
    REFOCAL_ROLLED
    for (int plane = 0; plane < each_plane.count && weight < threshold; ++plane) {
      REFOCAL_ROLLED
      for (int line = 0; line < each_line.count && weight < threshold; ++line) {
        REFOCAL_ROLLED
        for (int segment = 0; segment < each_segment.count && weight < threshold; ++segment) {
          const int first = each_segment[segment];
          const int count = std::min(+kSegmentTaps, along.end - first);
          const Sums sums = sum_segment(each_plane[plane], vertical ? first : each_line[line],
                                        vertical ? each_line[line] : first, count, vertical);
          total = total + in_precision<double>(sums.value);
          weight += sums.weight;
          unpaid += cost_of(count);
          if (unpaid >= kMaxUnpaid && !spend(std::exchange(unpaid, 0))) return false;
        }
      }
    }
    if (weight < threshold) chunk_.output[site_.output_offset(layout)] = in_precision<Real>(total);
    return spend(unpaid);
  }

 private:
#ifdef __CUDA_ARCH__
  static constexpr int kSegmentTaps = 16;
#else
  static constexpr int kSegmentTaps = 64;
#endif
  static constexpr int kMaxUnpaid = 256;

  /// A range of taps along one axis.
  struct Span {
    int begin = 0;
    int end = 1;

    REFOCAL_HD static Span of(const WindowedAxis& axis) { return {0, static_cast<int>(axis.taps)}; }
    [[nodiscard]] REFOCAL_HD int size() const { return end - begin; }
    [[nodiscard]] REFOCAL_HD bool holds(int tap) const { return tap >= begin && tap < end; }
  };

  /// Visits a span in steps. It starts as near to a given tap as it can, heads for the farther end, and wraps round.
  struct Walk {
    int begin;
    int step;
    int count;
    int start;

    REFOCAL_HD Walk(const Span& span, int from, int taps_per_step)
        : begin(span.begin),
          step(taps_per_step),
          count((span.size() + step - 1) / step),
          start(std::max(std::min(from, span.end - 1) - begin, 0) / step) {}

    REFOCAL_HD int operator[](int i) const {
      const int place = 2 * start < count ? start + i : start + count - i;
      return begin + (place < count ? place : place - count) * step;
    }
  };

  struct Sums {
    Out value{};
    Real weight = 0;

    REFOCAL_HD void add(In sample, Tap tap) {
      add_product(value, sample, tap);
      weight += size_of(sample) * size_of(tap);
    }
  };

  /// Returns the taps that fall on the data.
  REFOCAL_HD Span clip(const WindowedAxis& axis, Index output) {
    const WindowedAxis::Stretch stretch = axis.stretch(output, static_cast<int>(axis.taps));
    const bool is_clipped = stretch.end - stretch.begin < static_cast<int>(axis.taps);
    origin_ += stretch.origin;
    is_clipped_ |= is_clipped;
    is_folded_ |= is_clipped && axis.boundary != Boundary::zero;
    return {stretch.begin, stretch.end};
  }

  /// The tap must fall on the data.
  [[nodiscard]] REFOCAL_HD const In* sample_at(int z, int y, int x) const {
    const WindowedLayout& layout = chunk_.layout;
    return chunk_.input + (origin_ + (axes_ > 2 ? z * layout.z.input_stride : 0) +
                           (axes_ > 1 ? y * layout.y.input_stride : 0) + x * layout.x.input_stride);
  }

  /// What a segment takes from its block's budget. Outputs that see only a kernel's tail are light in any data, but
  /// they are a thin rim of the frame, so they get a discount and do not fail their block.
  [[nodiscard]] REFOCAL_HD int cost_of(int taps) const {
    constexpr int kOverhead = 4;
    constexpr int kFoldingCost = 4;
    constexpr int kRimDiscount = 4;
    return is_folded_ ? taps * kFoldingCost : (taps + kOverhead) / (is_clipped_ ? kRimDiscount : 1);
  }

  [[nodiscard]] REFOCAL_HD Sums sum_segment(int z, int y, int x, int count, bool vertical) const {
    const WindowedLayout& layout = chunk_.layout;
    const Tap* const taps = chunk_.taps + (z * layout.y.taps + y) * layout.x.taps + x;
    if (is_folded_) {
      const Index plane = add_offsets(site_.box.input, axes_ > 2 ? layout.z.locate(site_.z + z) : 0);
      const Index row = add_offsets(plane, axes_ > 1 ? layout.y.locate(site_.y + y) : 0);
      Sums sums;
      REFOCAL_ROLLED
      for (int i = 0; i < count; ++i) {
        const Index offset = add_offsets(row, layout.x.locate(site_.x + x + i));
        if (offset != kNowhere) sums.add(chunk_.input[offset], taps[i]);
      }
      return sums;
    }
    const In* const samples = sample_at(z, y, x);
    if (!vertical && layout.x.input_stride == 1) return sum_products(samples, 1, taps, 1, count);
    return sum_products(samples, vertical ? layout.y.input_stride : layout.x.input_stride, taps,
                        vertical ? layout.x.taps : 1, count);
  }

#ifdef __CUDA_ARCH__
  /// The loads come in groups, so that their latencies overlap.
  __device__ __forceinline__ static Sums sum_products(const In* samples, Index stride, const Tap* taps,
                                                      Index tap_stride, int count) {
    constexpr int kGroup = 32 / sizeof(Out);
    Sums sums;
#pragma unroll 1
    for (; count > 0; count -= kGroup, samples += kGroup * stride, taps += kGroup * tap_stride) {
#pragma unroll
      for (int i = 0; i < kGroup; ++i)
        sums.add(i < count ? samples[i * stride] : In{}, i < count ? taps[i * tap_stride] : Tap{});
    }
    return sums;
  }
#else
  /// Each lane has sums of its own, so that the loop vectorises.
  [[gnu::always_inline]] static Sums sum_products(const In* samples, Index stride, const Tap* taps, Index tap_stride,
                                                  int count) {
    constexpr int kLanes = 4;
    std::array<Out, kLanes> values{};
    std::array<Real, kLanes> weights{};
    int done = 0;
    for (; done + kLanes <= count; done += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const In sample = samples[(done + lane) * stride];
        const Tap tap = taps[(done + lane) * tap_stride];
        add_product(values[lane], sample, tap);
        weights[lane] += size_of(sample) * size_of(tap);
      }
    }
    Sums sums;
    for (int lane = 0; lane < kLanes; ++lane) sums = {sums.value + values[lane], sums.weight + weights[lane]};
    for (; done < count; ++done) sums.add(samples[done * stride], taps[done * tap_stride]);
    return sums;
  }
#endif

  const FilterChunk<In, Tap>& chunk_;
  Site site_;
  int axes_;
  /// The offset of the sample under the first tap, which may lie outside the chunk.
  Index origin_;
  Span z_;
  Span y_;
  Span x_;
  bool is_clipped_ = false;
  /// Whether the boundary puts samples of the data beyond the edges, where there would else be zeros.
  bool is_folded_ = false;
};

}  // namespace refocal
