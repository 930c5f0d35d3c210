#pragma once

// A CPU verifies neighbouring outputs of overlap-save together, one in each lane of its vectors.

#include <bit>
#include <span>
#include <utility>

#include "stages/convolve/blocks.hpp"

namespace refocal::cpu {

inline constexpr Index kRun = 32;

/// Up to kRun outputs along x.
template <class In, class Tap>
class OutputRun {
 public:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  OutputRun(const BlockedChunk<In, Tap>& blocked, const Site& start, Real threshold)
      : blocked_(blocked), layout_(blocked.chunk.layout), start_(start), threshold_(threshold) {
    weights_.fill(threshold);
  }

  /// Keeps each of the transform's `values` that weighs enough, and sums the others tap by tap. Returns false once the
  /// block has failed.
  [[nodiscard]] bool verify(Index block, const Out* values, Index count) {
    for (Index i = 0; i < count; ++i) weights_[i] = size_of(values[i]) < threshold_ ? 0 : threshold_;
    if (!any_uncertain()) return true;
    const In* const origin = dense_origin();
    const int probes = origin == nullptr && is_clipped(count) ? std::min(blocked_.probe_count, kProbesNearAnEdge)
                                                              : blocked_.probe_count;
    for (int first = 0; first < probes; first += kProbesAtOnce) {
      origin != nullptr ? add_dense_probes(blocked_.probes + first, origin)
                        : add_probes(blocked_.probes + first, count);
      if (!any_uncertain()) return true;
    }
    return sum_light_outputs(block);
  }

 private:
  static constexpr std::size_t kVectorBytes = 32;
  static constexpr int kSegmentTaps = 32;
  /// What a whole run takes from the budget, for each tap and for starting a segment of taps.
  static constexpr int kTapCost = 4;
  static constexpr int kSegmentCost = 64;

  template <class T>
  using Lanes = std::array<T, kRun>;

  [[nodiscard]] bool any_uncertain() const {
    int found = 0;
#pragma GCC unroll 1
    for (const Real weight : weights_) found |= weight < threshold_ ? -1 : 0;
    return found != 0;
  }

  /// Returns a bit for each output that is not yet known to weigh enough.
  [[nodiscard]] std::uint32_t uncertain() const {
    std::uint32_t lanes = 0;
#pragma GCC unroll 1
    for (std::uint32_t i = 0; i < kRun; ++i) lanes |= static_cast<std::uint32_t>(weights_[i] < threshold_) << i;
    return lanes;
  }

  /// Leaves out the taps that fall on the zeros beyond the edges for all outputs from `first` to `last`.
  static TapSpan taps_on_data(const WindowedAxis& axis, Index first, Index last) {
    if (axis.boundary != Boundary::zero) return TapSpan::all(axis);
    const auto taps = static_cast<int>(axis.taps);
    return {axis.stretch(last, taps).begin, axis.stretch(first, taps).end};
  }

  [[nodiscard]] bool is_clipped(Index count) const {
    const auto loses_taps = [](const WindowedAxis& axis, Index output) {
      return taps_on_data(axis, output, output).size() < axis.taps;
    };
    return loses_taps(layout_.z, start_.z) || loses_taps(layout_.y, start_.y) || loses_taps(layout_.x, start_.x) ||
           loses_taps(layout_.x, start_.x + count - 1);
  }

  /// The first sample under the run, if all of them lie in order and in dense rows.
  [[nodiscard]] const In* dense_origin() const {
    Index origin = start_.box.input;
    const auto is_inside = [&](const WindowedAxis& axis, Index first, Index outputs) {
      const auto samples = static_cast<int>(outputs + axis.taps - 1);
      const WindowedAxis::Stretch stretch = axis.stretch(first, samples);
      origin += stretch.origin;
      return stretch.end - stretch.begin == samples;
    };
    const bool dense = layout_.x.input_stride == 1 && is_inside(layout_.x, start_.x, kRun) &&
                       is_inside(layout_.y, start_.y, 1) && is_inside(layout_.z, start_.z, 1);
    return dense ? blocked_.chunk.input + origin : nullptr;
  }

  void add_probes(const Probe<Real>* group, Index count) {
    for (const Probe<Real>& probe : std::span(group, kProbesAtOnce)) {
      const Real magnitude = probe.magnitude;
      for_each_sample(blocked_.chunk, start_.moved(probe.z, probe.y, probe.x), count, Columns(0, count, 1),
                      [&](Index i, In sample) { weights_[i] += size_of(sample) * magnitude; });
    }
  }

  void add_dense_probes(const Probe<Real>* group, const In* origin) {
    std::array<const In*, kProbesAtOnce> samples{};
    for (int n = 0; n < kProbesAtOnce; ++n)
      samples[n] = origin + group[n].z * layout_.z.input_stride + group[n].y * layout_.y.input_stride + group[n].x;
    for (Index i = 0; i < kRun; ++i) {
      for (int n = 0; n < kProbesAtOnce; ++n) weights_[i] += size_of(samples[n][i]) * group[n].magnitude;
    }
  }

  /// Sums from the kernel's largest tap on, and stops early once all outputs weigh enough.
  [[nodiscard]] bool sum_light_outputs(Index block) {
    for (Real& weight : weights_) weight = weight < threshold_ ? 0 : threshold_;
    const Probe<Real>& largest = blocked_.probes[0];
    const TapSpan planes = taps_on_data(layout_.z, start_.z, start_.z);
    const TapSpan rows = taps_on_data(layout_.y, start_.y, start_.y);
    const TapWalk each_plane(planes, largest.z);
    const TapWalk each_row(rows, largest.y);
    alignas(kVectorBytes) Lanes<Out> sums{};
    Lanes<InDouble<Out>> totals{};
    int unpaid = 0;
    int discount = 1;
    const auto set_aside = [&] {
      for (Index i = 0; i < kRun; ++i) totals[i] = totals[i] + in_precision<double>(std::exchange(sums[i], Out{}));
      return blocked_.blocks.spend(block, std::exchange(unpaid, 0) / discount);
    };
    std::uint32_t lanes = uncertain();
    for (int plane = 0; plane < each_plane.size() && lanes != 0; ++plane) {
      for (int row = 0; row < each_row.size() && lanes != 0; ++row) {
        const TapSpan columns =
            taps_on_data(layout_.x, start_.x + std::countr_zero(lanes), start_.x + std::bit_width(lanes) - 1);
        const TapWalk each_segment(columns, largest.x, kSegmentTaps);
        discount = rim_discount(layout_, planes, rows, columns);
        for (int segment = 0; segment < each_segment.size() && lanes != 0; ++segment) {
          const int first = each_segment[segment];
          const int count = std::min(kSegmentTaps, columns.end - first);
          add_segment(each_plane[plane], each_row[row], first, count, lanes, sums);
          lanes = uncertain();
          unpaid += kSegmentCost + kTapCost * count;
          if (unpaid >= kTapCost * kMaxUnpaid && !set_aside()) return false;
        }
      }
    }
    if (!set_aside()) return false;
    for (; lanes != 0; lanes &= lanes - 1) {
      const int i = std::countr_zero(lanes);
      blocked_.chunk.output[start_.moved(0, 0, i).output_offset(layout_)] = in_precision<Real>(totals[i]);
    }
    return true;
  }

  void add_segment(int z, int y, int x, int count, std::uint32_t lanes, Lanes<Out>& sums) {
    std::array<In, kRun + kSegmentTaps> samples;  // NOLINT(*-member-init): it is written before it is read.
    const Index length = kRun + count - 1;
    for_each_sample(blocked_.chunk, start_.moved(z, y, x), length, Columns(0, length, 1),
                    [&](Index i, In sample) { samples[i] = sample; });
    const Tap* const taps = blocked_.chunk.taps + (z * layout_.y.taps + y) * layout_.x.taps + x;
    // The sums of a few lanes at a time can stay in registers over all the taps.
    constexpr Index kLanesAtOnce = 2 * kVectorBytes / sizeof(Out);
    for (Index first = 0; first < kRun; first += kLanesAtOnce) {
      if ((lanes >> first & ((1U << kLanesAtOnce) - 1)) == 0) continue;
      std::array<Out, kLanesAtOnce> values{};
      std::array<Real, kLanesAtOnce> weights{};
#pragma GCC unroll 1
      for (int k = 0; k < count; ++k) {
        const Tap tap = taps[k];
#pragma GCC unroll 2
        for (Index i = 0; i < kLanesAtOnce; ++i) {
          add_product(values[i], samples[first + k + i], tap);
          weights[i] += size_of(samples[first + k + i]) * size_of(tap);
        }
      }
      for (Index i = 0; i < kLanesAtOnce; ++i) {
        sums[first + i] = sums[first + i] + values[i];
        weights_[first + i] += weights[i];
      }
    }
  }

  const BlockedChunk<In, Tap>& blocked_;
  const WindowedLayout& layout_;
  Site start_;
  Real threshold_;
  /// A lower bound on each output's sum of |sample| * |tap|. Outputs that need none have the threshold.
  alignas(kVectorBytes) Lanes<Real> weights_;
};

}  // namespace refocal::cpu
