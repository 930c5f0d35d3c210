#pragma once

// Transforms on the GPU that pad and crop in shared memory. Round cuFFT, the zeros and what is cropped would cross the
// device's memory several times, which is most of the time of a migration. These are for complex64, and for
// multiples of 16 that fit there; cuFFT does all the rest.

#include "engine/core/complex.hpp"

namespace refocal {

class Stream;

namespace cuda {

/// Sample k is gains[k] times sample sources[k], or 0 if that is kNowhere.
struct PickTable {
  const Index* sources;
  const Complex<float>* gains;
};

/// For each line: picks `size` samples, transforms them, and picks `outputs` from the result.
struct FusedRows {
  bool inverse;
  Index lines;
  Index size;
  Index outputs;
  PickTable before;
  /// With null sources, the result stays as it is.
  PickTable after;
  bool is_real;
  const void* from;
  Index from_pitch;
  Complex<float>* to;
  Index to_pitch;
  /// Counts lines with a NaN or Inf, unless it is null.
  unsigned long long* spoiled;
};

/// From (outer, inputs, inner) to (outer, outputs, inner): pads the middle axis to `size`, transforms, and crops.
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

/// These enqueue the work and return true, unless the size does not suit them or the current GPU.
bool try_fused(refocal::Stream& stream, const FusedRows& call);
bool try_fused(refocal::Stream& stream, const FusedColumns& call);

}  // namespace cuda
}  // namespace refocal
