#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "stages/focus/backproject/sum/sum.hpp"

namespace refocal::backproject {

/// A block sums kFrames frames of a tile, with linear interpolation.
template <int kFrames, class Real, class Paths>
struct SumTiles {
  /// Only many warps hide the latency of reading the tables, which is worth spilling the registers that the delays
  /// need.
  static constexpr int kResidentBlocks = sizeof(typename Paths::Length) > sizeof(float) ? 0 : kFrames > 1 ? 2 : 4;
  static constexpr cuda::LaunchBounds kBounds{256, kResidentBlocks};

  Sum<Real, Paths> call;
  Index tiles = 0;
  Index tasks = 0;

  REFOCAL_ON_GPU void operator()() const;
};

template <int kFrames, class Real, class Paths>
void launch_tiles(Stream& stream, const Sum<Real, Paths>& call) {
  using Kernel = SumTiles<kFrames, Real, Paths>;
  const Index tiles = call.tiling.tiles();
  const Index tasks = tiles * ceil_div(call.frames, kFrames);
  cuda::launch(stream, {cuda::grid_for(tasks), Kernel::kBounds.threads}, Kernel{call, tiles, tasks});
}

template <class Real, class Paths>
void sum_on_gpu(Stream& stream, const Sum<Real, Paths>& call) {
  call.frames > 1 ? launch_tiles<kFramesAtOnce>(stream, call) : launch_tiles<1>(stream, call);
}

}  // namespace refocal::backproject
