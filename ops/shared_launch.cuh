#pragma once

#include <algorithm>

#include "engine/backends/cuda/api.hpp"
#include "ops/shared_limit.hpp"

namespace refocal::cuda {

/// The shared memory that a block may ask for on the current GPU.
inline int max_shared_bytes() {
  int device = 0;
  int max_bytes = 0;
  REFOCAL_CUDA(cudaGetDevice(&device));
  REFOCAL_CUDA(cudaDeviceGetAttribute(&max_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  return std::min(max_bytes, shared_bytes_limit.load());
}

struct Grid {
  Index blocks;
  int threads;
  int shared_bytes;
};

/// Launches a kernel that may need more than the default shared memory. It returns false if the GPU cannot run the
/// grid.
template <class... Parameters, class... Arguments>
bool try_launch(refocal::Stream& stream, Grid grid, void (*kernel)(Parameters...), const Arguments&... arguments) {
  const int max_bytes = max_shared_bytes();
  if (grid.shared_bytes > max_bytes || grid_for(grid.blocks) != grid.blocks) return false;
  REFOCAL_CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, max_bytes));
  kernel<<<grid_for(grid.blocks), grid.threads, grid.shared_bytes, handle_of(stream)>>>(arguments...);
  REFOCAL_CUDA(cudaGetLastError());
  return true;
}

}  // namespace refocal::cuda
