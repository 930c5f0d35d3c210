#pragma once

#include <cub/block/block_reduce.cuh>

#include "engine/backends/cuda/api.hpp"
#include "ops/reduce/reduction.hpp"

namespace refocal::cuda {

inline constexpr int kFoldThreads = 256;

template <class Fold>
__global__ void __launch_bounds__(kFoldThreads) fold_by_blocks(REFOCAL_IN_PLACE const FoldRound<Fold> round) {
  using Total = typename Fold::Total;
  using Reduce = cub::BlockReduce<Total, kFoldThreads>;
  __shared__ typename Reduce::TempStorage storage;
  for (Index task = blockIdx.x; task < round.layout.groups * round.slices; task += gridDim.x) {
    Index group = task;
    const Index slice = take_digit(group, round.slices);
    const Total sum = Reduce(storage).Reduce(round.total(group, slice, threadIdx.x, kFoldThreads),
                                             [&](Total a, Total b) { return round.fold.join(a, b); });
    if (threadIdx.x == 0) round.store(group, slice, sum);
    __syncthreads();
  }
}

template <class Fold>
__global__ void __launch_bounds__(kFoldThreads) fold_by_threads(REFOCAL_IN_PLACE const FoldRound<Fold> round) {
  for (Index task = Index{blockIdx.x} * kFoldThreads + threadIdx.x; task < round.layout.groups * round.slices;
       task += Index{gridDim.x} * kFoldThreads) {
    Index slice = task;
    const Index group = take_digit(slice, round.layout.groups);
    round.store(group, slice, round.total(group, slice, 0, 1));
  }
}

template <class Fold>
void run_round(refocal::Stream& stream, const FoldRound<Fold>& round) {
  const Index tasks = round.layout.groups * round.slices;
  if (round.layout.interleaved || round.layout.members < kFoldThreads / 2) {
    fold_by_threads<<<grid_for(ceil_div(tasks, kFoldThreads)), kFoldThreads, 0, handle_of(stream)>>>(round);
  } else {
    fold_by_blocks<<<grid_for(tasks), kFoldThreads, 0, handle_of(stream)>>>(round);
  }
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace refocal::cuda

/// Compiles a fold for the GPU. Use it inside namespace refocal.
#define REFOCAL_FOLD(...) template void cuda::run_round(Stream&, const FoldRound<__VA_ARGS__>&)
