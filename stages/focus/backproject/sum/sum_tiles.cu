#include "engine/backends/cuda/kernel.cuh"
#include "stages/focus/backproject/sum/register_tile.hpp"
#include "stages/focus/backproject/sum/sum_cuda.hpp"

namespace refocal {
namespace backproject {

template <int kFrames, class Real, class Paths>
REFOCAL_ON_GPU void SumTiles<kFrames, Real, Paths>::operator()() const {
  // A block keeps the delays of this many traces in shared memory at a time.
  constexpr int kTracesAtOnce = 128;
  constexpr int kThreads = kBounds.threads;
  constexpr int kPixelsPerThread = (1 << kLinearTileBits) / kThreads;
  using Tile = RegisterTile<Real, Paths, kPixelsPerThread, kFrames>;
  __shared__ typename Paths::Delays delays[kTracesAtOnce];
  const Tiling& tiling = call.tiling;
  for (Index task = blockIdx.x; task < tasks; task += gridDim.x) {
    const Place corner = tiling.corner(task % tiles);
    if (!tiling.holds(corner)) continue;
    const Index first_frame = task / tiles * kFrames;
    const Point middle = call.paths.point_at(tiling, tiling.middle(corner));
    Tile register_tile;
#pragma unroll
    for (int i = 0; i < kPixelsPerThread; ++i)
      register_tile.place(call, i, tiling.moved(corner, i * kThreads + threadIdx.x), middle);
    auto tables = Tile::tables_from(call, first_frame, 0);
    for (Index first = 0; first < call.trace_count; first += kTracesAtOnce) {
      const int count = static_cast<int>(std::min(call.trace_count - first, Index{kTracesAtOnce}));
      __syncthreads();
      if (threadIdx.x < count) delays[threadIdx.x] = call.paths.delays_of(first + threadIdx.x, middle, call.lookup);
      __syncthreads();
      for (int trace = 0; trace < count; ++trace) {
        register_tile.add(call, delays[trace], tables);
        for (auto& table : tables) table += call.lookup.size;
      }
    }
#pragma unroll
    for (int i = 0; i < kPixelsPerThread; ++i) {
      const int number = i * kThreads + threadIdx.x;
      if (number < tiling.tile_pixels()) register_tile.store(call, i, tiling.moved(corner, number), first_frame);
    }
  }
}

}  // namespace backproject

#define REFOCAL_GPU_SUM(Real, Paths)                                  \
  REFOCAL_KERNEL(backproject::SumTiles<1, Real, backproject::Paths>); \
  REFOCAL_KERNEL(backproject::SumTiles<backproject::kFramesAtOnce, Real, backproject::Paths>)
REFOCAL_FOR_EACH_SUM(REFOCAL_GPU_SUM);

}  // namespace refocal
