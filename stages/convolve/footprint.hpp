#pragma once

// Checks one output of overlap-save against the samples under the kernel there, which are its footprint.

#include <utility>

#include "stages/convolve/rounding.hpp"
#include "stages/convolve/samples.hpp"
#include "stages/convolve/tap_walk.hpp"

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
    const TapSpan planes = axes_ > 2 && is_folded_ ? TapSpan::all(layout.z) : z_;
    const TapSpan rows = axes_ > 1 && is_folded_ ? TapSpan::all(layout.y) : y_;
    const TapSpan columns = is_folded_ ? TapSpan::all(layout.x) : x_;
    // Beside a left or right edge, the rows are too short to make good segments.
    const bool vertical = axes_ > 1 && !is_folded_ && columns.size() * 2 < rows.size();
    const TapSpan along = vertical ? rows : columns;
    const TapWalk each_plane(planes, largest.z);
    const TapWalk each_line(vertical ? columns : rows, vertical ? largest.x : largest.y);
    const TapWalk each_segment(along, vertical ? largest.y : largest.x, kSegmentTaps);
    const int discount = rim_discount(layout, planes, rows, columns);

    InDouble<Out> total{};
    Real weight = 0;
    int unpaid = 0;
    REFOCAL_ROLLED
    for (int plane = 0; plane < each_plane.size() && weight < threshold; ++plane) {
      REFOCAL_ROLLED
      for (int line = 0; line < each_line.size() && weight < threshold; ++line) {
        REFOCAL_ROLLED
        for (int segment = 0; segment < each_segment.size() && weight < threshold; ++segment) {
          const int first = each_segment[segment];
          const int count = std::min(+kSegmentTaps, along.end - first);
          const Sums sums = sum_segment(each_plane[plane], vertical ? first : each_line[line],
                                        vertical ? each_line[line] : first, count, vertical);
          total = total + in_precision<double>(sums.value);
          weight += sums.weight;
          unpaid += is_folded_ ? count * kFoldingCost : count + kSegmentCost;
          if (unpaid >= kMaxUnpaid && !spend(std::exchange(unpaid, 0) / discount)) return false;
        }
      }
    }
    if (weight < threshold) chunk_.output[site_.output_offset(layout)] = in_precision<Real>(total);
    return spend(unpaid / discount);
  }

 private:
  static constexpr int kSegmentTaps = 16;
  /// Starting a segment costs as much as so many taps.
  static constexpr int kSegmentCost = 4;
  /// A sample that the boundary must locate costs as much as so many others.
  static constexpr int kFoldingCost = 4;

  struct Sums {
    Out value{};
    Real weight = 0;

    REFOCAL_HD void add(In sample, Tap tap) {
      add_product(value, sample, tap);
      weight += size_of(sample) * size_of(tap);
    }
  };

  /// Returns the taps that fall on the data.
  REFOCAL_HD TapSpan clip(const WindowedAxis& axis, Index output) {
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

  /// The loads come in groups, so that their latencies overlap.
  REFOCAL_HD static Sums sum_products(const In* samples, Index stride, const Tap* taps, Index tap_stride, int count) {
    constexpr int kGroup = 32 / sizeof(Out);
    Sums sums;
    REFOCAL_ROLLED
    for (; count > 0; count -= kGroup, samples += kGroup * stride, taps += kGroup * tap_stride) {
      for (int i = 0; i < kGroup; ++i)
        sums.add(i < count ? samples[i * stride] : In{}, i < count ? taps[i * tap_stride] : Tap{});
    }
    return sums;
  }

  const FilterChunk<In, Tap>& chunk_;
  Site site_;
  int axes_;
  /// The offset of the sample under the first tap, which may lie outside the chunk.
  Index origin_;
  TapSpan z_;
  TapSpan y_;
  TapSpan x_;
  /// Whether some taps fall beyond the edges of the data.
  bool is_clipped_ = false;
  /// Whether the boundary puts samples of the data beyond the edges, where there would else be zeros.
  bool is_folded_ = false;
};

}  // namespace refocal
