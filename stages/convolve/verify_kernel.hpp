#pragma once

#include "engine/backends/cuda/kernel.hpp"
#include "stages/convolve/fused_blocks.hpp"

namespace refocal::cuda {

/// What one thread reads of a block's masks.
struct alignas(16) MaskGroup {
  static constexpr int kMasks = 8;
  static constexpr int kSamples = kMasks * kSamplesPerMask;
  std::array<unsigned, kMasks / 2> pairs;
};

/// A block fails at once if more than one in so many of its samples is an uncertain output.
inline constexpr int kSamplesPerEntry = 4;
inline constexpr int kMinVerifiers = 32;
inline constexpr int kMaxVerifiers = kMaxFusedSamples / MaskGroup::kSamples;

/// Verifies the outputs that the masks mark. Its shared memory has two bytes for each entry.
template <class In, class Tap>
struct VerifyMasked {
  static constexpr LaunchBounds kBounds{kMaxVerifiers, 8};
  BlockedChunk<In, Tap> blocked;
  const MaskGroup* masks = nullptr;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
