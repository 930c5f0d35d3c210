#pragma once

#include "engine/backends/device.hpp"
#include "ops/layout/windowing.hpp"
#include "pipeline/options/arrays.hpp"
#include "stages/convolve/filter_call.hpp"

namespace refocal {

/// Costs count multiply-adds for each output. Moving a byte through memory is worth about this many on a GPU or a
/// CPU alike, so one choice of method serves both, and a result does not change with the device.
inline constexpr double kCostOfByte = 6;

/// An output's error stays within this part of its weight, the sum of |sample| * |tap| under the kernel there.
inline constexpr double kErrorTolerance = 1e-4;
/// An output's error may also reach this part of the largest weight in its frame.
inline constexpr double kErrorFloor = 1e-13;

/// One sliding sum: output i is the sum of taps[k] * sample[i + k]. The input is of a working type.
struct Filter {
  Windowing windowing;
  /// The taps have one axis for each window.
  HostArray taps;
  /// How many filters in a row share the error allowed.
  int passes = 1;

  [[nodiscard]] DType tap_type() const { return {windowing.input.dtype.scalar, taps.complex}; }
  [[nodiscard]] DType result_type() const { return {tap_type().scalar, taps.complex || windowing.input.dtype.complex}; }
  [[nodiscard]] Index tap_bytes() const;
  [[nodiscard]] ArraySpec result() const;
  [[nodiscard]] Signature signature(std::string_view method) const;

  /// `uploaded` holds the taps, as `tap_type`.
  [[nodiscard]] FilterCall call(const Launch& launch, Windowing::Spare spare, const Buffer& uploaded) const;
};

double largest_magnitude(const std::vector<Number>& numbers);

/// Rounds numbers to a working type, and puts them on the device.
Buffer upload_as(DType dtype, const std::vector<Number>& numbers, Device& device);

}  // namespace refocal
