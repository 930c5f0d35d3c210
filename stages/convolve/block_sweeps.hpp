#pragma once

// These enqueue the kernels of overlap_save_kernels.hpp over all blocks of a chunk.

#include "ops/for_each_row.hpp"
#include "stages/convolve/overlap_save_kernels.hpp"

namespace refocal {

template <class In, class Tap>
void gather_blocks(Stream& stream, const BlockedChunk<In, Tap>& blocked, Product<In, Tap>* samples) {
  const BlockGrid& grid = blocked.blocks.grid;
  const GatherKernel<In, Tap> gather{blocked, samples};
  for_each_row(stream, grid.count * grid.z.size * gather.bands_per_plane(), grid.x.size, gather);
}

template <class Out>
void find_output_peaks(Stream& stream, const Blocks& blocks, const Out* results) {
  using Real = RealOf<Out>;
  const Index reals = blocks.grid.samples() * (kIsComplex<Out> ? 2 : 1);
  for_each_row(stream, blocks.grid.count, reals,
               OutputPeakKernel<Real>{reinterpret_cast<const Real*>(results), reals, blocks.records});
}

}  // namespace refocal
