#pragma once

// Overlap-save in one kernel, for single precision along one or two axes. A block of samples is gathered, transformed,
// multiplied and transformed back without leaving its multiprocessor.

#include <algorithm>

#include "engine/core/array_spec.hpp"
#include "engine/core/gpu_traits.hpp"
#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

inline constexpr int kMaxFusedSamples = 16384;

/// Uncertain outputs are marked in masks. Of a block's M masks, bit n of mask m stands for place n * M + m.
inline constexpr int kSamplesPerMask = 16;

inline Index fused_mask_bytes(const BlockGrid& grid) {
  return grid.count * grid.samples() / kSamplesPerMask * Index{sizeof(std::uint16_t)};
}

/// Whether the fused kernel takes a block, whose sides must be powers of two.
inline bool suits_fused_blocks(Scalar precision, const Shape& block) {
  const Index shortest = block.size() == 1 ? 512 : 32;
  return precision == Scalar::float32 && block.size() <= 2 && element_count(block) <= kMaxFusedSamples &&
         std::ranges::all_of(block, [&](Index size) { return size >= shortest; });
}

/// Whether a GPU's shared memory holds a block of so many samples.
bool holds_fused_block(const GpuTraits& gpu, Index samples);

struct FusedFilter {
  BlocksCall call;
  /// The kernel's whole spectrum, as (x, y).
  const Complex<float>* gains = nullptr;
  std::uint16_t* masks = nullptr;
};

/// A block with uncertain outputs gets a threshold and masks.
void filter_fused_blocks(refocal::Stream& stream, const FusedFilter& filter);

/// The filters of a bank that one launch takes. Their calls must fit in a kernel's 4 KiB of arguments.
inline constexpr int kFiltersAtOnce = 4;

/// Whether filter_fused_bank takes a block of this size.
inline bool suits_fused_bank(const Shape& block) { return block.size() == 1 && block[0] >= 1024 && block[0] <= 4096; }

/// Does as filter_fused_blocks for up to kFiltersAtOnce filters of the same samples, which it transforms only once.
void filter_fused_bank(refocal::Stream& stream, std::span<const FusedFilter> filters);

/// Verifies the outputs that the masks mark, and flags the blocks where that would take too long.
void verify_fused_blocks(refocal::Stream& stream, const BlocksCall& call, const std::uint16_t* masks);

}  // namespace refocal::cuda
