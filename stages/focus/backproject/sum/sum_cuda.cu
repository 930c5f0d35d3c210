#include "engine/backends/cuda/api.hpp"
#include "stages/focus/backproject/sum/register_tile.hpp"

namespace refocal::backproject {
namespace {

/// A block keeps the delays of this many traces in shared memory at a time.
constexpr int kTracesAtOnce = 128;
constexpr int kThreads = 256;
constexpr int kPixelsPerThread = (1 << kLinearTileBits) / kThreads;

/// Only many warps hide the latency of reading the tables, which is worth spilling the registers that the delays need.
template <int kFrames, class Length>
constexpr int kBlocksAtOnce = sizeof(Length) > sizeof(float) ? 0
                              : kFrames > 1                  ? 2
                                                             : 4;

/// A block sums kFrames frames of a tile.
template <int kFrames, class Real, class Paths>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce<kFrames, typename Paths::Length>)
    sum_tiles(REFOCAL_IN_PLACE const Sum<Real, Paths> call, Index tiles, Index tasks) {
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

template <int kFrames, class Real, class Paths>
void launch(Stream& stream, const Sum<Real, Paths>& call) {
  const Index tiles = call.tiling.tiles();
  const Index tasks = tiles * ceil_div(call.frames, kFrames);
  sum_tiles<kFrames><<<cuda::grid_for(tasks), kThreads, 0, cuda::handle_of(stream)>>>(call, tiles, tasks);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace

template <class Real, class Paths>
void sum_on_gpu(Stream& stream, const Sum<Real, Paths>& call) {
  call.frames > 1 ? launch<kFramesAtOnce>(stream, call) : launch<1>(stream, call);
}

#define REFOCAL_GPU_SUM(Real, Paths) template void sum_on_gpu(Stream&, const Sum<Real, Paths>&)
REFOCAL_FOR_EACH_SUM(REFOCAL_GPU_SUM);

}  // namespace refocal::backproject
