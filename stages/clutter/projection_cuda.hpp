#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "stages/clutter/projection_kernel.hpp"

namespace refocal::clutter {

inline constexpr int kProjectionThreads = 128;
inline constexpr int kRowsPerThread = 8;

/// A thread takes a tile, which is a group of rows of one pixel. A warp's threads read the same weights, which the
/// cache broadcasts.
template <Phase kPhase, class T>
struct ProjectTiles {
  static constexpr cuda::LaunchBounds kBounds{kProjectionThreads};
  Projection<T> projection;
  Index groups = 0;
  Index tiles = 0;
  REFOCAL_ON_GPU void operator()() const;
};

template <Phase kPhase, class T>
void launch_phase(Stream& stream, const Projection<T>& projection) {
  const Index groups = ceil_div(projection.template rows<kPhase>(), kRowsPerThread);
  const Index tiles = projection.shape.batch * groups * projection.shape.pixels;
  cuda::launch(stream, {cuda::grid_for(ceil_div(tiles, kProjectionThreads)), kProjectionThreads},
               ProjectTiles<kPhase, T>{projection, groups, tiles});
}

template <class T>
void project_on_gpu(Stream& stream, const Projection<T>& projection) {
  launch_phase<Phase::analysis>(stream, projection);
  launch_phase<Phase::synthesis>(stream, projection);
}

}  // namespace refocal::clutter
