#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "ops/reduce/reduction.hpp"

namespace refocal::cuda {

inline constexpr int kReductionThreads = 256;
inline constexpr int kReductionWarps = kReductionThreads / kWarp;

/// A task is one slice of a group. These kernels give each task to a block, to a warp or to a thread.
template <class Reduction>
struct ReduceByBlocks {
  static constexpr LaunchBounds kBounds{kReductionThreads};
  ReductionRound<Reduction> round;
  REFOCAL_ON_GPU void operator()() const;
};

template <class Reduction>
struct ReduceByWarps {
  static constexpr LaunchBounds kBounds{kReductionThreads};
  ReductionRound<Reduction> round;
  REFOCAL_ON_GPU void operator()() const;
};

template <class Reduction>
struct ReduceByThreads {
  static constexpr LaunchBounds kBounds{kReductionThreads};
  ReductionRound<Reduction> round;
  REFOCAL_ON_GPU void operator()() const;
};

/// A `.cu` file must list the reduction with REFOCAL_REDUCTION.
template <class Reduction>
void run_round(refocal::Stream& stream, const ReductionRound<Reduction>& round) {
  constexpr Index kWarpsThatFillAGpu = 8192;
  const Index tasks = round.layout.groups * round.slices;
  const auto grid = [&](int tasks_per_block) {
    return Grid{grid_for(ceil_div(tasks, tasks_per_block)), kReductionThreads};
  };
  if (round.layout.interleaved || round.layout.members < kReductionThreads / 2) {
    launch(stream, grid(kReductionThreads), ReduceByThreads<Reduction>{round});
  } else if (tasks >= kWarpsThatFillAGpu) {
    launch(stream, grid(kReductionWarps), ReduceByWarps<Reduction>{round});
  } else {
    launch(stream, grid(1), ReduceByBlocks<Reduction>{round});
  }
}

}  // namespace refocal::cuda
