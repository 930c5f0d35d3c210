#pragma once

#include "engine/backends/cuda/kernel.hpp"

namespace refocal::cuda {

/// A kernel that does nothing. All are compiled for the same GPUs, so the driver's word on this one holds for all.
struct ProbeKernel {
  static constexpr LaunchBounds kBounds{1};

  REFOCAL_ON_GPU void operator()() const {}
};

/// Makes a GPU the current one. Throws SetUpError unless this build has code that it can run.
void check_build_runs_on(int ordinal);

}  // namespace refocal::cuda
