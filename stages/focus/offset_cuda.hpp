#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "stages/focus/offset_kernels.hpp"

namespace refocal::cuda {

/// Longer traces need more than a thread for each block.
inline constexpr Index kMaxFusedTraceSamples = 2048;

/// Finds the baselines and subtracts them in one launch, so that a trace comes from the device's memory once. Half a
/// warp takes a trace, with a lane for each of its blocks. All but the samples stays in shared memory.
template <class Real>
struct SubtractBaselines {
  static constexpr LaunchBounds kBounds{128};
  static constexpr int kLanesPerTrace = TraceLines<Real>::kMaxBlocks;
  static constexpr int kTracesPerBlock = kBounds.threads / kLanesPerTrace;

  TraceLines<Real> all;
  Index traces = 0;
  Real* to = nullptr;

  REFOCAL_ON_GPU void operator()() const;
};

template <class Real>
void subtract_baselines(refocal::Stream& stream, Index traces, const TraceLines<Real>& lines, Real* to) {
  using Kernel = SubtractBaselines<Real>;
  launch(stream, {grid_for(ceil_div(traces, Kernel::kTracesPerBlock)), Kernel::kBounds.threads},
         Kernel{lines, traces, to});
}

}  // namespace refocal::cuda
