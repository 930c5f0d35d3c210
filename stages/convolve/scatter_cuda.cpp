#include "engine/backends/cuda/launch.hpp"
#include "stages/convolve/scatter.hpp"
#include "stages/convolve/scatter_kernel.hpp"

namespace refocal::cuda {

void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results) {
  const BlockGrid& grid = call.blocks.grid;
  const Index parts = ceil_div(grid.z.step * grid.y.step * grid.x.step, kOutputsPerPart);
  call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
    launch(stream, {grid_for(grid.count * parts), kScatterThreads},
           ScatterParts<In, Tap>{
               blocked, reinterpret_cast<const Product<In, Tap>*>(results), parts, {kScatterThreads, grid}});
  });
}

}  // namespace refocal::cuda
