#pragma once

#include <cooperative_groups.h>

#include "stages/convolve/repair_kernel.hpp"

namespace refocal::cuda {

inline constexpr unsigned kAllLanes = ~0U;

/// Threads that work on one thing together: those of a thread block, or all those of a cooperative launch.
class ThreadTeam {
 public:
  static constexpr int kBlockThreads = kRepairThreads;

  /// The team is the whole grid if it is given `partials`, which has room for a number from each block.
  __device__ explicit ThreadTeam(double* partials) : partials_(partials) {}

  [[nodiscard]] __device__ int rank() const { return (is_grid() ? blockIdx.x * kBlockThreads : 0) + threadIdx.x; }
  [[nodiscard]] __device__ int size() const { return (is_grid() ? gridDim.x : 1) * kBlockThreads; }

  __device__ void wait() const {
    if (is_grid()) return cooperative_groups::this_grid().sync();
    __syncthreads();
  }

  /// Gives every thread the largest of the values, which are not negative, or else their sum.
  __device__ __noinline__ double reduce(double value, bool largest) const {
    __shared__ double of_warps[kBlockThreads / kWarp];
    const auto join = [&](double other) { value = largest ? fmax(value, other) : value + other; };
    for (int distance = kWarp / 2; distance > 0; distance /= 2) join(__shfl_xor_sync(kAllLanes, value, distance));
    if (threadIdx.x % kWarp == 0) of_warps[threadIdx.x / kWarp] = value;
    __syncthreads();
    value = 0;
    for (const double of_warp : of_warps) join(of_warp);
    if (is_grid()) {
      if (threadIdx.x == 0) partials_[blockIdx.x] = value;
      wait();
      value = 0;
      for (unsigned block = 0; block < gridDim.x; ++block) join(partials_[block]);
    }
    wait();
    return value;
  }

 private:
  [[nodiscard]] __device__ bool is_grid() const { return partials_ != nullptr; }

  double* partials_;
};

}  // namespace refocal::cuda
