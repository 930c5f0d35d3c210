#pragma once

// A stack has one plane in `half`, and otherwise two: the halves' high and low parts, or the first and the last 16
// frames. The packed order is (trace, row, plane, piece), and a piece is 16 bytes.
//
// In half precision a row is 8 samples, and a plane's part of it is what a warp's product reads: (2, 8, 4) pieces. Each
// has two frames of a pair of samples, and the last index numbers the pairs. In single precision a row is one sample,
// and a piece has two frames of it.

#include "stages/focus/backproject/sum/stacks.hpp"

namespace refocal::backproject {

inline constexpr int kPiecesPerHalfRow = 64;
inline constexpr int kPiecesPerSingleRow = 8;

/// The strides of the packed tables, in pieces.
struct StackStrides {
  unsigned plane;
  unsigned row;
  unsigned trace;

  __device__ explicit StackStrides(const Stacks& stacks)
      : plane(stacks.method == StackMethod::gather ? kPiecesPerSingleRow : kPiecesPerHalfRow),
        row(plane * static_cast<unsigned>(stacks.planes())),
        trace(kPiecesPerSingleRow * static_cast<unsigned>(stacks.planes() * stacks.samples)) {}
};

/// A frame is scaled by a power of two that brings its peak just under half precision's largest number. Samples then
/// keep all their bits down to 170 dB below the peak.
__device__ inline int scale_exponent(std::uint32_t peak_bits) {
  constexpr int kPeakExponent = 14;
  constexpr int kMaxExponent = 110;
  constexpr int kMantissaBits = 23;
  constexpr int kBias = 127;
  return min(kPeakExponent + kBias - static_cast<int>(peak_bits >> kMantissaBits), kMaxExponent);
}

}  // namespace refocal::backproject
