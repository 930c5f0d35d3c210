#pragma once

// Both kinds of resampling are weighted sums along lines: output j is the sum over k of w_j[k] * x[first_j + k].

#include "engine/backends/columns.hpp"
#include "engine/core/dtype.hpp"
#include "ops/layout/windowed_layout.hpp"

namespace refocal {

/// The type in which samples are summed. Digitisers' 16-bit integers are read as they are stored.
template <class Sample>
using Summed = std::conditional_t<std::is_integral_v<Sample>, float, Sample>;

/// Calls `visitor` with a value of a working type, or with a 16-bit integer.
template <class Visitor>
void visit_resampled(DType dtype, const Visitor& visitor) {
  if (dtype.scalar == Scalar::int16) return visitor(std::int16_t{});
  if (dtype.scalar == Scalar::uint16) return visitor(std::uint16_t{});
  visit_working(dtype, visitor);
}

/// One chunk of resampling. It is a row kernel, with a row for each line.
template <class Sample>
struct ResamplingSums {
  using Value = Summed<Sample>;
  using Real = RealOf<Value>;

  struct Footprint {
    /// This counts along the whole input axis, and may lie outside it.
    Index first;
    const Real* weights;
  };

  /// Its `taps` are the weights that an output has.
  WindowedAxis axis;
  Index lines = 0;
  const Sample* input = nullptr;
  Value* output = nullptr;
  const Real* weights = nullptr;
  /// If it is not null, output j lies at positions[j], and has row j of the weights. Otherwise, with m = j +
  /// first_output, it lies at m * down / up, and has the row (m * down) mod up.
  const double* positions = nullptr;
  Index first_output = 0;
  Index up = 1;
  Index down = 1;
  /// From the sample at or before an output to its first tap.
  Index offset = 0;

  [[nodiscard]] REFOCAL_HD Footprint footprint(Index j) const {
    if (positions != nullptr) return {static_cast<Index>(std::floor(positions[j])) + offset, weights + j * axis.taps};
    Index place = (first_output + j) * down;
    const Index phase = up == 1 ? 0 : take_digit(place, up);
    return {place + offset, weights + phase * axis.taps};
  }

  /// Whether the chunk has `count` samples from `first` on, one after the other.
  [[nodiscard]] REFOCAL_HD bool holds(Index first, Index count) const {
    return first >= axis.loaded_begin && first + count <= std::min(axis.loaded_begin + axis.loaded_size, axis.extent);
  }

  /// The address of a sample that the chunk holds.
  [[nodiscard]] REFOCAL_HD const Sample* address(Index line, Index sample) const {
    return input + line * axis.loaded_size + (sample - axis.loaded_begin);
  }

  /// Any sample, even one beyond the ends.
  [[nodiscard]] REFOCAL_HD Value sample_at(Index line, Index sample) const {
    const Index place = axis.locate(sample);
    return place == kNowhere ? Value{} : static_cast<Value>(input[line * axis.loaded_size + place]);
  }

  /// This is right at the ends too. It skips weights of 0, so that a NaN or Inf spoils only what it is part of.
  [[nodiscard]] REFOCAL_HD Value exact_sum(Index line, const Footprint& at) const {
    Value sum{};
    for (Index k = 0; k < axis.taps; ++k) {
      if (at.weights[k] != 0) add_product(sum, sample_at(line, at.first + k), at.weights[k]);
    }
    return sum;
  }

  [[nodiscard]] REFOCAL_HD Value sum(Index line, Index j) const {
    const Footprint at = footprint(j);
    if (!holds(at.first, axis.taps)) return exact_sum(line, at);
    // Several partial sums fill a CPU's vectors.
    constexpr int kLanes = 8;
    const Sample* const samples = address(line, at.first);
    std::array<Value, kLanes> lanes{};
    Index k = 0;
    for (; k + kLanes <= axis.taps; k += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane)
        add_product(lanes[lane], static_cast<Value>(samples[k + lane]), at.weights[k + lane]);
    }
    Value total{};
    for (; k < axis.taps; ++k) add_product(total, static_cast<Value>(samples[k]), at.weights[k]);
    for (const Value& lane : lanes) total = total + lane;
    return is_finite(total) ? total : exact_sum(line, at);
  }

  REFOCAL_HD void operator()(Index line, Columns columns) const {
    for (const Index j : columns) output[line * axis.outputs + j] = sum(line, j);
  }
};

namespace cuda {

/// Enqueues the sums, with the fastest kernel that suits them.
template <class Sample>
void resample(refocal::Stream& stream, const ResamplingSums<Sample>& sums);

}  // namespace cuda
}  // namespace refocal
