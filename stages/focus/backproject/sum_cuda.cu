#include "engine/backends/cuda/api.hpp"
#include "engine/core/error.hpp"
#include "stages/focus/backproject/register_tile.hpp"

namespace refocal::backproject {
namespace {

/// A block keeps the tile delays of this many traces in shared memory at a time.
constexpr int kTracesAtOnce = 128;

/// How blocks share out kFrames frames of a tile.
template <int kFrames, class Length>
struct Layout {
  static constexpr bool kIsStack = kFrames == kFramesPerStack;
  static constexpr int kThreads = kIsStack ? 128 : 256;
  static constexpr int kPixelsPerThread = kIsStack ? 1 : 4;
  static constexpr int kBlocksPerTile = Tiling::kTilePixels / (kThreads * kPixelsPerThread);
  /// Only many warps hide the latency of reading the tables, which is worth spilling the registers that the tile delays
  /// need.
  static constexpr int kBlocksAtOnce = sizeof(Length) > sizeof(float) ? 0 : kIsStack ? 8 : kFrames > 1 ? 2 : 4;
  static_assert(kThreads >= kTracesAtOnce);
};

template <int kFrames, class Real, class Length, class Block = Layout<kFrames, Length>>
__global__ void __launch_bounds__(Block::kThreads, Block::kBlocksAtOnce)
    sum_tiles(REFOCAL_IN_PLACE const Sum<Real, Length> call, Index tiles, Index tasks) {
  using Tile = RegisterTile<Real, Length, Block::kPixelsPerThread, kFrames>;
  __shared__ TileDelays<Length> tile_delays[kTracesAtOnce];
  const Tiling& tiling = call.pixels.tiling;
  for (Index task = blockIdx.x; task < tasks; task += gridDim.x) {
    const int first_pixel = static_cast<int>(task % Block::kBlocksPerTile) * Block::kThreads * Block::kPixelsPerThread;
    const Place corner = tiling.corner(task / Block::kBlocksPerTile % tiles);
    if (!tiling.holds(corner)) continue;
    const Index first_frame = task / Block::kBlocksPerTile / tiles * kFrames;
    const Point middle = call.pixels.at(tiling.middle(corner));
    Tile register_tile;
#pragma unroll
    for (int i = 0; i < Block::kPixelsPerThread; ++i) {
      register_tile.place(i, call.pixels.at(tiling.moved(corner, first_pixel + i * Block::kThreads + threadIdx.x)),
                          middle);
    }
    auto tables = Tile::tables_from(call, first_frame, 0);
    for (Index first = 0; first < call.trace_count; first += kTracesAtOnce) {
      const int count = static_cast<int>(std::min(call.trace_count - first, Index{kTracesAtOnce}));
      __syncthreads();
      if (threadIdx.x < count)
        tile_delays[threadIdx.x] = TileDelays<Length>::of(call.traces[first + threadIdx.x], middle, call.lookup);
      __syncthreads();
      for (int trace = 0; trace < count; ++trace) {
        register_tile.add(call, tile_delays[trace], tables);
        for (auto& table : tables) table += call.lookup.size;
      }
    }
#pragma unroll
    for (int i = 0; i < Block::kPixelsPerThread; ++i) {
      const int number = first_pixel + i * Block::kThreads + threadIdx.x;
      if (number < tiling.tile_pixels()) register_tile.store(call, i, tiling.moved(corner, number), first_frame);
    }
  }
}

/// Sums `count` of the call's frames.
template <int kFrames, class Real, class Length>
void launch(Stream& stream, Sum<Real, Length> call, Index first_frame, Index count) {
  using Block = Layout<kFrames, Length>;
  const Tiling& tiling = call.pixels.tiling;
  call.tables += first_frame * call.trace_count * call.lookup.size;
  call.images += first_frame * tiling.pixels();
  call.frames = count;
  const Index tasks = tiling.tiles() * Block::kBlocksPerTile * ceil_div(count, kFrames);
  sum_tiles<kFrames>
      <<<cuda::grid_for(tasks), Block::kThreads, 0, cuda::handle_of(stream)>>>(call, tiling.tiles(), tasks);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace

template <class Real, class Length>
void sum_on_gpu(Stream& stream, const Sum<Real, Length>& call) {
  Index done = 0;
  if constexpr (sizeof(Length) == sizeof(float)) {
    if (call.frames >= kFramesPerStack) {
      REFOCAL_CHECK(call.trace_count * call.lookup.size <= std::numeric_limits<std::uint32_t>::max());
      done = call.frames - call.frames % kFramesPerStack;
      launch<kFramesPerStack>(stream, call, 0, done);
    }
  }
  const Index rest = call.frames - done;
  if (rest > 1) launch<kFramesAtOnce>(stream, call, done, rest);
  if (rest == 1) launch<1>(stream, call, done, rest);
}

template void sum_on_gpu(Stream&, const Sum<float, float>&);
template void sum_on_gpu(Stream&, const Sum<float, double>&);
template void sum_on_gpu(Stream&, const Sum<double, double>&);

}  // namespace refocal::backproject
