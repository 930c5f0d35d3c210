#pragma once

#include <algorithm>

#include "engine/backends/columns.hpp"
#include "engine/backends/cuda/api.hpp"

namespace refocal::cuda {

inline constexpr int kRowThreads = 128;
/// A thread takes enough columns to pay for the divisions with which a kernel finds its row.
inline constexpr int kColumnsPerThread = 8;

/// Each group of `group_size` threads takes one segment of a row.
template <class RowKernel>
__global__ void __launch_bounds__(kRowThreads) run_rows(REFOCAL_IN_PLACE const RowKernel kernel, Index columns,
                                                        Index segments_across, Index segments, int group_size) {
  const int groups_per_block = kRowThreads / group_size;
  const Index width = Index{group_size} * kColumnsPerThread;
  for (Index segment = Index{blockIdx.x} * groups_per_block + threadIdx.x / group_size; segment < segments;
       segment += Index{gridDim.x} * groups_per_block) {
    const Index row = segment / segments_across;
    const Index left = (segment - row * segments_across) * width;
    kernel(row, Columns(left + threadIdx.x % group_size, std::min(left + width, columns), group_size));
  }
}

template <class RowKernel>
void for_each_row(refocal::Stream& stream, Index rows, Index columns, const RowKernel& kernel) {
  int group_size = 1;
  while (group_size < kRowThreads && group_size * Index{group_size < 32 ? 1 : kColumnsPerThread} < columns)
    group_size *= 2;
  const Index across = ceil_div(columns, Index{group_size} * kColumnsPerThread);
  const unsigned blocks = grid_for(ceil_div(rows * across, kRowThreads / group_size));
  run_rows<<<blocks, kRowThreads, 0, handle_of(stream)>>>(kernel, columns, across, rows * across, group_size);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace refocal::cuda

/// Compiles a row kernel for the GPU. Use it inside namespace refocal.
#define REFOCAL_ROW_KERNEL(...) template void cuda::for_each_row(Stream&, Index, Index, const __VA_ARGS__&)
