#include "engine/backends/cpu/vectorised.hpp"
#include "engine/core/executor.hpp"
#include "stages/focus/backproject/register_tile.hpp"

namespace refocal::backproject {
namespace {

constexpr int kRegisterTilePixels = 64;

template <int kFrames, class Real, class Length>
void sum_tile(const Sum<Real, Length>& call, const Place& corner, Index first_frame) {
  using Tile = RegisterTile<Real, Length, kRegisterTilePixels, kFrames>;
  const Tiling& tiling = call.pixels.tiling;
  const Point middle = call.pixels.at(tiling.middle(corner));
  std::array<Tile, Tiling::kTilePixels / kRegisterTilePixels> register_tiles;
  std::array<bool, register_tiles.size()> used{};
  for (int number = 0; number < tiling.tile_pixels(); ++number) {
    const Place place = tiling.moved(corner, number);
    register_tiles[number / kRegisterTilePixels].place(number % kRegisterTilePixels, call.pixels.at(place), middle);
    used[number / kRegisterTilePixels] = used[number / kRegisterTilePixels] || tiling.holds(place);
  }
  cpu::vectorised([&] {
    const Sum<Real, Length> local = call;  // The compiler can see that no store changes a copy.
    for (Index trace = 0; trace < local.trace_count; ++trace) {
      const auto delays = TileDelays<Length>::of(local.traces[trace], middle, local.lookup);
      const auto tables = Tile::tables_from(local, first_frame, trace);
      for (std::size_t i = 0; i < register_tiles.size(); ++i) {
        if (used[i]) register_tiles[i].add(local, delays, tables);
      }
    }
  });
  for (int number = 0; number < tiling.tile_pixels(); ++number) {
    register_tiles[number / kRegisterTilePixels].store(call, number % kRegisterTilePixels, tiling.moved(corner, number),
                                                       first_frame);
  }
}

}  // namespace

template <class Real, class Length>
void sum_on_cpu(Executor& executor, const Sum<Real, Length>& call) {
  const Tiling& tiling = call.pixels.tiling;
  const Index tiles = tiling.tiles();
  executor.parallel_for(tiles * ceil_div(call.frames, kFramesAtOnce), [&](Index task) {
    const Place corner = tiling.corner(task % tiles);
    const Index first_frame = task / tiles * kFramesAtOnce;
    if (!tiling.holds(corner)) return;
    if (first_frame + 1 < call.frames) return sum_tile<kFramesAtOnce>(call, corner, first_frame);
    sum_tile<1>(call, corner, first_frame);
  });
}

template void sum_on_cpu(Executor&, const Sum<float, float>&);
template void sum_on_cpu(Executor&, const Sum<float, double>&);
template void sum_on_cpu(Executor&, const Sum<double, double>&);

}  // namespace refocal::backproject
