#pragma once

// These GPU transforms pad and crop in shared memory. With cuFFT, the zeros and what is cropped would cross the
// device's memory several times, which is most of the time of a migration. They serve complex64 lines whose size is a
// multiple of 16 and fits in shared memory; cuFFT does the rest.

#include "engine/backends/fft.hpp"
#include "engine/core/complex.hpp"

namespace refocal {

class Stream;

/// The smallest size from `min_size` on that suits the fused transforms.
inline Index fast_size(Index min_size) {
  return min_size < 16 ? smooth_size(min_size) : 16 * smooth_size(ceil_div(min_size, 16));
}

namespace cuda {

/// Sample k is gains[k] times sample sources[k], or 0 if that is kNowhere.
struct GatherTable {
  const std::int32_t* sources;
  const Complex<float>* gains;
};

/// Gathers `size` samples of each line, transforms them, and gathers `outputs` samples from the result.
struct FusedRows {
  bool inverse;
  Index lines;
  Index size;
  Index outputs;
  GatherTable before;
  /// With null sources, the result stays as it is.
  GatherTable after;
  bool is_real;
  /// Whether the samples and the gains of `before` are both real, which lets a transform of half the size do.
  bool stays_real;
  const void* from;
  Index from_pitch;
  Complex<float>* to;
  Index to_pitch;
  /// Counts lines with a NaN or Inf, unless it is null.
  unsigned long long* non_finite;
  /// Unless it is null, the lines are transformed forward and multiplied by these gains first.
  const Complex<float>* filter;
};

/// Takes (outer, inputs, inner) to (outer, outputs, inner). It pads the middle axis to `size`, transforms it, and crops
/// it.
struct FusedColumns {
  bool inverse;
  Index outer;
  Index inner;
  Index inputs;
  Index size;
  Index outputs;
  const Complex<float>* from;
  Complex<float>* to;
};

/// Transforms the middle axis of (outer, size, inner), multiplies by the gains (inner, size), and transforms back.
struct FilteredColumns {
  Index outer;
  Index inner;
  Index size;
  const Complex<float>* from;
  const Complex<float>* gains;
  Complex<float>* to;
  unsigned long long* non_finite;
};

/// Whether the fastest kernels take columns of this size, as `filter` needs.
constexpr bool holds_columns_in_registers(Index size) {
  return size >= 256 && size <= 4096 && (size & (size - 1)) == 0;
}
void filter(refocal::Stream& stream, const FilteredColumns& call);

/// These enqueue the work and return true, unless the size does not suit the kernel or the current GPU.
bool try_power_of_two(refocal::Stream& stream, const FusedRows& call);
bool try_power_of_two(refocal::Stream& stream, const FusedColumns& call);
bool try_mixed_radix(refocal::Stream& stream, const FusedRows& call);
bool try_mixed_radix(refocal::Stream& stream, const FusedColumns& call);

template <class Call>
bool try_fused(refocal::Stream& stream, const Call& call) {
  return try_power_of_two(stream, call) || try_mixed_radix(stream, call);
}

}  // namespace cuda
}  // namespace refocal
