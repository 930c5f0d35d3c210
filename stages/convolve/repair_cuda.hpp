#pragma once

#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

/// A group's scratch holds samples, gains, a second buffer for transforms, and each axis's roots of unity.
REFOCAL_HD inline Index repair_group_bytes(const BlockGrid& grid) {
  return (3 * grid.samples() + grid.z.size + grid.y.size + grid.x.size) * Index{sizeof(Complex<double>)};
}

/// Does failed blocks again, and gives NaN and Inf their footprints. It does not synchronise.
void repair_blocks(refocal::Stream& stream, const BlocksCall& call, std::byte* scratch, Index scratch_bytes);

/// Sums the tiles that hold a failed block's outputs.
void filter_failed_directly(refocal::Stream& stream, const FilterCall& call, const Blocks& blocks);

}  // namespace refocal::cuda
