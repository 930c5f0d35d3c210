#pragma once

#include <algorithm>

#include "engine/backends/cuda/launch.hpp"
#include "ops/shared_limit.hpp"

namespace refocal::cuda {

/// The shared memory that a block may ask for.
inline Index max_shared_bytes(const GpuTraits& gpu) {
  return std::min<Index>(gpu.shared_bytes_per_block, shared_bytes_limit.load());
}

/// Launches a kernel that may need more than the default shared memory. It returns false if the GPU cannot run the
/// grid.
template <class Kernel>
bool try_launch(refocal::Stream& stream, const Grid& grid, const Kernel& kernel) {
  if (grid.shared_bytes > max_shared_bytes(traits_of(stream)) || grid.blocks > kMaxGridBlocks) return false;
  launch(stream, grid, kernel);
  return true;
}

}  // namespace refocal::cuda
