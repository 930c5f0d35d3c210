#pragma once

#include <algorithm>

#include "engine/backends/columns.hpp"
#include "engine/backends/cuda/for_each_row.hpp"
#include "engine/backends/cuda/kernel.cuh"

namespace refocal::cuda {

template <class RowKernel>
REFOCAL_ON_GPU void RunRows<RowKernel>::operator()() const {
  const int groups_per_block = kRowThreads / group_size;
  const Index width = Index{group_size} * kColumnsPerThread;
  for (Index segment = Index{blockIdx.x} * groups_per_block + threadIdx.x / group_size; segment < segments;
       segment += Index{gridDim.x} * groups_per_block) {
    const Index row = segment / segments_across;
    const Index left = (segment - row * segments_across) * width;
    kernel(row, Columns(left + threadIdx.x % group_size, std::min(left + width, columns), group_size));
  }
}

}  // namespace refocal::cuda

/// Compiles a row kernel for the GPU. Use it inside namespace refocal.
#define REFOCAL_ROW_KERNEL(...) REFOCAL_KERNEL(cuda::RunRows<__VA_ARGS__>)
