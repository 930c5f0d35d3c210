#pragma once

#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

/// From so many samples on, the whole GPU repairs each block together. One multiprocessor would take tens of
/// milliseconds.
inline constexpr Index kMinSamplesForWholeGpu = Index{1} << 17;
inline constexpr Index kMaxThreadBlocks = 512;

/// A group's scratch holds samples, gains, a second buffer for transforms, each axis's roots of unity, and a partial
/// result for each thread block.
REFOCAL_HD inline Index repair_group_bytes(const BlockGrid& grid) {
  const Index partials = grid.samples() >= kMinSamplesForWholeGpu ? kMaxThreadBlocks : 0;
  return (3 * grid.samples() + grid.z.size + grid.y.size + grid.x.size + partials) * Index{sizeof(Complex<double>)};
}

/// Does failed blocks again, and gives NaN and Inf their footprints. It does not synchronise.
void repair_blocks(refocal::Stream& stream, const BlocksCall& call, std::byte* scratch, Index scratch_bytes);

/// Sums the tiles that hold a failed block's outputs.
void filter_failed_directly(refocal::Stream& stream, const FilterCall& call, const Blocks& blocks);

}  // namespace refocal::cuda
