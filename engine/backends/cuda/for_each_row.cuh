#pragma once

#include <algorithm>

#include "engine/backends/columns.hpp"
#include "engine/backends/cuda/api.hpp"

namespace refocal::cuda {

inline constexpr int kRowThreads = 128;
/// Enough to pay for the divisions with which a kernel finds its row.
inline constexpr int kColumnsPerThread = 8;

/// Communicators of `communicator` threads each take one segment of a row.
template <class RowKernel>
__global__ void __launch_bounds__(kRowThreads) run_rows(REFOCAL_IN_PLACE const RowKernel kernel, Index columns,
                                                        Index segments_across, Index segments, int communicator) {
  const int communicators = kRowThreads / communicator;
  const Index width = Index{communicator} * kColumnsPerThread;
  for (Index segment = Index{blockIdx.x} * communicators + threadIdx.x / communicator; segment < segments;
       segment += Index{gridDim.x} * communicators) {
    const Index row = segment / segments_across;
    const Index left = (segment - row * segments_across) * width;
    kernel(row, Columns(left + threadIdx.x % communicator, std::min(left + width, columns), communicator));
  }
}

template <class RowKernel>
void for_each_row(refocal::Stream& stream, Index rows, Index columns, const RowKernel& kernel) {
  int communicator = 1;
  while (communicator < kRowThreads && communicator * Index{communicator < 32 ? 1 : kColumnsPerThread} < columns)
    communicator *= 2;
  const Index across = ceil_div(columns, Index{communicator} * kColumnsPerThread);
  const unsigned blocks = grid_for(ceil_div(rows * across, kRowThreads / communicator));
  run_rows<<<blocks, kRowThreads, 0, handle_of(stream)>>>(kernel, columns, across, rows * across, communicator);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace refocal::cuda

/// Compiles a row kernel for the GPU. Use it inside namespace refocal.
#define REFOCAL_ROW_KERNEL(...) template void cuda::for_each_row(Stream&, Index, Index, const __VA_ARGS__&)
