#include "engine/backends/cpu/vectorised.hpp"
#include "engine/core/executor.hpp"
#include "stages/focus/backproject/sum/register_tile.hpp"

namespace refocal::backproject {
namespace {

constexpr int kRegisterTilePixels = 64;

template <int kFrames, class Real, class Paths>
void sum_tile(const Sum<Real, Paths>& call, const Place& corner, Index first_frame) {
  using Tile = RegisterTile<Real, Paths, kRegisterTilePixels, kFrames>;
  const Tiling& tiling = call.tiling;
  const Point middle = call.paths.point_at(tiling, tiling.middle(corner));
  std::array<Tile, (1 << kLinearTileBits) / kRegisterTilePixels> register_tiles;
  std::array<bool, register_tiles.size()> used{};
  for (int number = 0; number < tiling.tile_pixels(); ++number) {
    const Place place = tiling.moved(corner, number);
    register_tiles[number / kRegisterTilePixels].place(call, number % kRegisterTilePixels, place, middle);
    used[number / kRegisterTilePixels] = used[number / kRegisterTilePixels] || tiling.holds(place);
  }
  cpu::vectorised([&] {
    const Sum<Real, Paths> local = call;  // The compiler can see that no store changes a copy.
    for (Index trace = 0; trace < local.trace_count; ++trace) {
      const auto delays = local.paths.delays_of(trace, middle, local.lookup);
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

template <class Real, class Paths>
void sum_on_cpu(Executor& executor, const Sum<Real, Paths>& call) {
  const Tiling& tiling = call.tiling;
  const Index tiles = tiling.tiles();
  executor.parallel_for(tiles * ceil_div(call.frames, kFramesAtOnce), [&](Index task) {
    const Place corner = tiling.corner(task % tiles);
    const Index first_frame = task / tiles * kFramesAtOnce;
    if (!tiling.holds(corner)) return;
    if (first_frame + 1 < call.frames) return sum_tile<kFramesAtOnce>(call, corner, first_frame);
    sum_tile<1>(call, corner, first_frame);
  });
}

#define REFOCAL_CPU_SUM(Real, Paths) template void sum_on_cpu(Executor&, const Sum<Real, Paths>&)
REFOCAL_FOR_EACH_SUM(REFOCAL_CPU_SUM);

}  // namespace refocal::backproject
