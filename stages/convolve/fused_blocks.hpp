#pragma once

// Overlap-save in one kernel, for single precision along one or two axes. A block of samples is gathered, transformed,
// multiplied and transformed back without leaving its multiprocessor.

#include <algorithm>

#include "engine/core/array_spec.hpp"
#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

/// Whether the fused kernel takes a block, whose sides must be powers of two.
inline bool suits_fused_blocks(Scalar precision, const Shape& block) {
  constexpr Index kMaxSamples = 16384;
  const Index shortest = block.size() == 1 ? 512 : 32;
  return precision == Scalar::float32 && block.size() <= 2 && element_count(block) <= kMaxSamples &&
         std::ranges::all_of(block, [&](Index size) { return size >= shortest; });
}

/// Whether the current GPU's shared memory holds a block of so many samples.
bool holds_fused_block(Index samples);

/// `gains` is the kernel's whole spectrum, as (x, y).
void filter_fused_blocks(refocal::Stream& stream, const BlocksCall& call, const Complex<float>* gains);

}  // namespace refocal::cuda
