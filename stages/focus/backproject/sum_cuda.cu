#include "engine/cuda/api.hpp"
#include "stages/focus/backproject/sum.hpp"

namespace refocal::backproject {
namespace {

constexpr int kThreads = 256;
constexpr int kPixelsPerThread = Tiling::kTilePixels / kThreads;

/// Waits for the tables pass only with many warps, which is worth spilling what the sights need.
template <int kFrames, class Length>
constexpr int kBlocksAtOnce = sizeof(Length) > sizeof(float) ? 0
                              : kFrames > 1                  ? 2
                                                             : 4;

/// A block takes one tile of kFrames frames at a time.
template <int kFrames, class Real, class Length>
__global__ void __launch_bounds__(kThreads, kBlocksAtOnce<kFrames, Length>)
    sum_tiles(REFOCAL_IN_PLACE const Sum<Real, Length> call, Index tiles, Index tasks) {
  using Few = Patch<Real, Length, kPixelsPerThread, kFrames>;
  __shared__ Sight<Length> sights[kTracesAtOnce];
  const Tiling& tiling = call.pixels.tiling;
  for (Index task = blockIdx.x; task < tasks; task += gridDim.x) {
    const Place corner = tiling.corner(task % tiles);
    if (!tiling.holds(corner)) continue;
    const Index first_frame = task / tiles * kFrames;
    const Point middle = call.pixels.at(tiling.middle(corner));
    Few patch;
#pragma unroll
    for (int i = 0; i < kPixelsPerThread; ++i) {
      patch.place(i, call.pixels.at(tiling.moved(corner, i * kThreads + threadIdx.x)), middle);
    }
    auto tables = Few::tables_from(call, first_frame, 0);
    for (Index first = 0; first < call.trace_count; first += kTracesAtOnce) {
      const int count = static_cast<int>(std::min(call.trace_count - first, Index{kTracesAtOnce}));
      __syncthreads();
      if (threadIdx.x < count)
        sights[threadIdx.x] = Sight<Length>::of(call.traces[first + threadIdx.x], middle, call.lookup);
      __syncthreads();
      for (int trace = 0; trace < count; ++trace) {
        patch.add(call, sights[trace], tables);
        for (auto& table : tables) table += call.lookup.size;
      }
    }
#pragma unroll
    for (int i = 0; i < kPixelsPerThread; ++i) {
      const int number = i * kThreads + threadIdx.x;
      if (number < tiling.tile_pixels()) patch.store(call, i, tiling.moved(corner, number), first_frame);
    }
  }
}

}  // namespace

template <class Real, class Length>
void sum_on_gpu(Stream& stream, const Sum<Real, Length>& call) {
  const Index tiles = call.pixels.tiling.tiles();
  const bool shares = call.frames > 1;
  const Index tasks = tiles * (shares ? ceil_div(call.frames, kFramesAtOnce) : 1);
  const auto kernel = shares ? sum_tiles<kFramesAtOnce, Real, Length> : sum_tiles<1, Real, Length>;
  kernel<<<cuda::grid_for(tasks), kThreads, 0, cuda::handle_of(stream)>>>(call, tiles, tasks);
  REFOCAL_CUDA(cudaGetLastError());
}

template void sum_on_gpu(Stream&, const Sum<float, float>&);
template void sum_on_gpu(Stream&, const Sum<float, double>&);
template void sum_on_gpu(Stream&, const Sum<double, double>&);

}  // namespace refocal::backproject
