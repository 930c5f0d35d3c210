#pragma once

#include <array>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "engine/backends/cuda/api.hpp"
#include "ops/reduce/reduction.hpp"

namespace refocal::cuda {

inline constexpr int kReductionThreads = 256;
inline constexpr int kReductionWarps = kReductionThreads / kWarp;

template <class Reduction>
__global__ void __launch_bounds__(kReductionThreads)
    reduce_by_blocks(REFOCAL_IN_PLACE const ReductionRound<Reduction> round) {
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
__global__ void __launch_bounds__(kReductionThreads)
    reduce_by_warps(REFOCAL_IN_PLACE const ReductionRound<Reduction> round) {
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
__global__ void __launch_bounds__(kReductionThreads)
    reduce_by_threads(REFOCAL_IN_PLACE const ReductionRound<Reduction> round) {
  for (Index task = Index{blockIdx.x} * kReductionThreads + threadIdx.x; task < round.layout.groups * round.slices;
       task += Index{gridDim.x} * kReductionThreads) {
    Index slice = task;
    const Index group = take_digit(slice, round.layout.groups);
    round.store(group, slice, round.total(group, slice, 0, 1));
  }
}

template <class Reduction>
void run_round(refocal::Stream& stream, const ReductionRound<Reduction>& round) {
  constexpr Index kWarpsThatFillAGpu = 8192;
  const Index tasks = round.layout.groups * round.slices;
  if (round.layout.interleaved || round.layout.members < kReductionThreads / 2) {
    reduce_by_threads<<<grid_for(ceil_div(tasks, kReductionThreads)), kReductionThreads, 0, handle_of(stream)>>>(round);
  } else if (tasks >= kWarpsThatFillAGpu) {
    reduce_by_warps<<<grid_for(ceil_div(tasks, kReductionWarps)), kReductionThreads, 0, handle_of(stream)>>>(round);
  } else {
    reduce_by_blocks<<<grid_for(tasks), kReductionThreads, 0, handle_of(stream)>>>(round);
  }
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace refocal::cuda

/// Compiles a reduction for the GPU. Use it inside namespace refocal.
#define REFOCAL_REDUCTION(...) template void cuda::run_round(Stream&, const ReductionRound<__VA_ARGS__>&)
