#include "engine/backends/cuda/launch.hpp"
#include "stages/convolve/direct_kernel.hpp"
#include "stages/convolve/repair_cuda.hpp"

namespace refocal::cuda {
namespace {

/// What every GPU gives a block without being asked.
constexpr int kDirectSharedBytes = 48 * 1024;
constexpr int kMaxTapsPerSum = 384;

template <class In, class Tap>
void launch_tiles(refocal::Stream& stream, const FilterChunk<In, Tap>& chunk, const Blocks& redone) {
  using Out = Product<In, Tap>;
  constexpr int kColumns = kSumColumns<Out>;
  constexpr int kSample = sizeof(In);
  constexpr int kTap = sizeof(Tap);
  const WindowedLayout& layout = chunk.layout;
  const auto small = [](Index value) { return static_cast<int>(value); };
  DirectTiling tiling{.across_bits = 3};
  // With few rows, as for one long signal, the threads go along x instead.
  while (tiling.across_bits < kDirectThreadBits &&
         layout.y.outputs <= Index{kDirectThreads >> (tiling.across_bits + 1)} * kSumRows)
    ++tiling.across_bits;
  tiling.width = kColumns << tiling.across_bits;
  tiling.height = small(std::min(round_up(layout.y.outputs, std::min<Index>(layout.y.outputs, kSumRows)),
                                 Index{kDirectThreads >> tiling.across_bits} * kSumRows));
  tiling.block_columns = small(std::min<Index>(layout.x.taps, layout.y.taps == 1 ? 512 / kSample : 32));
  tiling.pitches = {spaced<In, kColumns>(small(round_up(tiling.width + tiling.block_columns - 1, Pack<In>::kSize))),
                    small(round_up(tiling.block_columns, Pack<Tap>::kSize))};

  const int bytes_per_tap_row = tiling.pitches.samples * kSample + tiling.pitches.taps * kTap;
  const int bytes_beside = (tiling.height - 1) * tiling.pitches.samples * kSample;
  const Index blocks_down = ceil_div(layout.y.taps, (kDirectSharedBytes - bytes_beside) / bytes_per_tap_row);
  tiling.block_rows = small(ceil_div(layout.y.taps, blocks_down));
  tiling.blocks_at_once = std::max(kMaxTapsPerSum / (tiling.block_rows * tiling.block_columns), 1);
  tiling.shared_tile_size = tiling.pitches.samples * (tiling.height + tiling.block_rows - 1);
  tiling.across = ceil_div(layout.x.outputs, tiling.width);
  tiling.down = ceil_div(layout.y.outputs, tiling.height);
  tiling.tiles = layout.boxes * layout.z.outputs * tiling.down * tiling.across;

  const int result_bytes = kDirectThreads * kSumRows * spaced<Out, kColumns>(kColumns) * int{sizeof(Out)};
  const int bytes = std::max(bytes_beside + tiling.block_rows * bytes_per_tap_row, result_bytes);
  // Most often no block has failed, which a small grid finds out sooner. A prime shares out the ends of traces.
  constexpr Index kMaxGridToRedo = 4093;
  const Index grid = redone.records != nullptr ? std::min(tiling.tiles, kMaxGridToRedo) : tiling.tiles;
  launch(stream, {grid_for(grid), kDirectThreads, bytes}, FilterTiles<In, Tap>{chunk, tiling, redone});
}

}  // namespace

void filter_directly(refocal::Stream& stream, const FilterCall& call) {
  call.visit([&](const auto& chunk) { launch_tiles(stream, chunk, {}); });
}

void filter_failed_directly(refocal::Stream& stream, const FilterCall& call, const Blocks& blocks) {
  call.visit([&](const auto& chunk) { launch_tiles(stream, chunk, blocks); });
}

}  // namespace refocal::cuda
