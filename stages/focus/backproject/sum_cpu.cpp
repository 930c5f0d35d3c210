#include "engine/backends/cpu/vectorised.hpp"
#include "engine/core/executor.hpp"
#include "stages/focus/backproject/register_tile.hpp"

namespace refocal::backproject {
namespace {

constexpr int kPatchPixels = 64;

template <int kFrames, class Real, class Length>
void sum_tile(const Sum<Real, Length>& call, const Place& corner, Index first_frame) {
  using Few = Patch<Real, Length, kPatchPixels, kFrames>;
  const Tiling& tiling = call.pixels.tiling;
  const Point middle = call.pixels.at(tiling.middle(corner));
  std::array<Few, Tiling::kTilePixels / kPatchPixels> patches;
  std::array<bool, patches.size()> used{};
  for (int number = 0; number < tiling.tile_pixels(); ++number) {
    const Place place = tiling.moved(corner, number);
    patches[number / kPatchPixels].place(number % kPatchPixels, call.pixels.at(place), middle);
    used[number / kPatchPixels] = used[number / kPatchPixels] || tiling.holds(place);
  }
  cpu::vectorised([&] {
    const Sum<Real, Length> local = call;  // The compiler can see that no store changes a copy.
    for (Index trace = 0; trace < local.trace_count; ++trace) {
      const auto sight = Sight<Length>::of(local.traces[trace], middle, local.lookup);
      const auto tables = Few::tables_from(local, first_frame, trace);
      for (std::size_t patch = 0; patch < patches.size(); ++patch) {
        if (used[patch]) patches[patch].add(local, sight, tables);
      }
    }
  });
  for (int number = 0; number < tiling.tile_pixels(); ++number) {
    patches[number / kPatchPixels].store(call, number % kPatchPixels, tiling.moved(corner, number), first_frame);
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
