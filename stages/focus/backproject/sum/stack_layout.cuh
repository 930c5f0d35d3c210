#pragma once

// A piece is 16 bytes: one sample of 4 frames in half precision, or of 2 frames in single. A plane holds 8 pieces of
// every sample, and a stack has one plane in `half` and two otherwise: the halves' high and low parts, or the first and
// the last 16 frames. The pieces' order is (stack, plane, trace, ...), and then what follows here.

#include "stages/focus/backproject/sum/stacks.hpp"

namespace refocal::backproject {

inline constexpr int kPiecesPerSample = 8;

/// In half precision, four samples lie side by side, since four neighbouring threads of a product read those.
__device__ inline unsigned half_piece(unsigned sample, unsigned piece) {
  return (sample & ~3U) * kPiecesPerSample + piece * 4 + (sample & 3U);
}

__device__ inline unsigned single_piece(unsigned sample, unsigned piece) { return sample * kPiecesPerSample + piece; }

__device__ inline Index pieces_per_table(const Stacks& stacks) { return stacks.samples * kPiecesPerSample; }

__device__ inline uint4* plane_of(const Stacks& stacks, Index plane) {
  return reinterpret_cast<uint4*>(stacks.packed) + plane * stacks.traces * pieces_per_table(stacks);
}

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
