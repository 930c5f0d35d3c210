#pragma once

#include <array>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "engine/backends/cuda/kernel.cuh"
#include "ops/reduce/reduction_cuda.hpp"

namespace refocal::cuda {

template <class Reduction>
REFOCAL_ON_GPU void ReduceByBlocks<Reduction>::operator()() const {
  using Total = typename Reduction::Total;
  using Reduce = cub::BlockReduce<Total, kReductionThreads>;
  __shared__ typename Reduce::TempStorage storage;
  for (Index task = blockIdx.x; task < round.layout.groups * round.slices; task += gridDim.x) {
    Index group = task;
    const Index slice = take_digit(group, round.slices);
    const Total sum = Reduce(storage).Reduce(round.total(group, slice, threadIdx.x, kReductionThreads),
                                             [&](Total a, Total b) { return round.reduction.join(a, b); });
    if (threadIdx.x == 0) round.store(group, slice, sum);
    __syncthreads();
  }
}

template <class Reduction>
REFOCAL_ON_GPU void ReduceByWarps<Reduction>::operator()() const {
  using Total = typename Reduction::Total;
  using Reduce = cub::WarpReduce<Total>;
  __shared__ std::array<typename Reduce::TempStorage, kReductionWarps> storage;
  const int warp = threadIdx.x / kWarp;
  const int lane = threadIdx.x % kWarp;
  for (Index task = Index{blockIdx.x} * kReductionWarps + warp; task < round.layout.groups * round.slices;
       task += Index{gridDim.x} * kReductionWarps) {
    Index group = task;
    const Index slice = round.slices == 1 ? 0 : take_digit(group, round.slices);
    const Total sum = Reduce(storage[warp]).Reduce(round.total(group, slice, lane, kWarp), [&](Total a, Total b) {
      return round.reduction.join(a, b);
    });
    if (lane == 0) round.store(group, slice, sum);
    __syncwarp();
  }
}

template <class Reduction>
REFOCAL_ON_GPU void ReduceByThreads<Reduction>::operator()() const {
  for (Index task = Index{blockIdx.x} * kReductionThreads + threadIdx.x; task < round.layout.groups * round.slices;
       task += Index{gridDim.x} * kReductionThreads) {
    Index slice = task;
    const Index group = take_digit(slice, round.layout.groups);
    round.store(group, slice, round.total(group, slice, 0, 1));
  }
}

}  // namespace refocal::cuda

/// Compiles a reduction for the GPU. Use it inside namespace refocal.
#define REFOCAL_REDUCTION(...)                       \
  REFOCAL_KERNEL(cuda::ReduceByBlocks<__VA_ARGS__>); \
  REFOCAL_KERNEL(cuda::ReduceByWarps<__VA_ARGS__>);  \
  REFOCAL_KERNEL(cuda::ReduceByThreads<__VA_ARGS__>)
