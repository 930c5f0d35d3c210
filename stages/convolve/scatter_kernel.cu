#include "stages/convolve/filter_types.cuh"
#include "stages/convolve/overlap_save_kernels.hpp"
#include "stages/convolve/scatter_kernel.hpp"
#include "stages/convolve/work_list.cuh"

namespace refocal::cuda {

template <class In, class Tap>
REFOCAL_ON_GPU void ScatterParts<In, Tap>::operator()() const {
  constexpr int kLoadsAtOnce = 8;
  __shared__ unsigned count;
  __shared__ std::uint16_t entries[kOutputsPerPart];
  const BlockGrid& grid = blocked.blocks.grid;
  const WindowedLayout& layout = blocked.chunk.layout;
  const int axes = grid.z.size > 1 ? 3 : grid.y.size > 1 ? 2 : 1;
  for (Index next = blockIdx.x; next < grid.count * parts; next += gridDim.x) {
    const Index block = next / parts;
    const Index first = next % parts * kOutputsPerPart;
    const RealOf<In> threshold = threshold_of(blocked.rounding, blocked.blocks.records[block]);
    if (!is_finite(threshold)) {
      if (threadIdx.x == 0) blocked.blocks.flag(block, &BlockRecord::failed);
      continue;
    }
    __syncthreads();
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    const Site corner = grid.corner_of(block, layout);
    const auto planes = static_cast<int>(std::min(grid.z.step, layout.z.outputs - corner.z));
    const auto rows = static_cast<int>(std::min(grid.y.step, layout.y.outputs - corner.y));
    const auto columns = static_cast<int>(std::min(grid.x.step, layout.x.outputs - corner.x));
    const auto is_output = [&](const OutputPlace& at) { return at.z < planes && at.y < rows && at.x < columns; };
    const Product<In, Tap>* const source = results + block * grid.samples();
    Product<In, Tap>* const target = blocked.chunk.output + corner.output_offset(layout);

    unsigned uncertain = 0;
    OutputPlace from(first + threadIdx.x, grid);
#pragma unroll 1
    for (int done = 0; done < kOutputsPerThread; done += kLoadsAtOnce) {
      OutputPlace to = from;
      std::array<Product<In, Tap>, kLoadsAtOnce> values{};
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce; ++i, from.advance(stride, grid)) {
        if (is_output(from)) values[i] = source[(from.z * grid.y.size + from.y) * grid.x.size + from.x];
      }
#pragma unroll
      for (int i = 0; i < kLoadsAtOnce; ++i, to.advance(stride, grid)) {
        if (!is_output(to)) continue;
        target[Site{{}, to.z, to.y, to.x}.output_offset(layout)] = values[i];
        if (size_of(values[i]) < threshold && !blocked.volume_cells.clears(grid, block, to.z, to.y, to.x))
          uncertain |= 1U << (done + i);
      }
    }
    WorkList{&count, entries}.fill(uncertain, [](int n) { return n * kScatterThreads + threadIdx.x; });
    for (unsigned i = threadIdx.x; i < count && load_relaxed(blocked.blocks.records[block].failed) == 0;
         i += kScatterThreads) {
      const OutputPlace at(first + entries[i], grid);
      const auto spend = [&](int cost) { return blocked.blocks.spend(block, cost); };
      if (!blocked.verify(corner.moved(at.z, at.y, at.x), threshold, axes, spend)) break;
    }
  }
}

REFOCAL_FILTER_KERNELS(ScatterParts, float);
REFOCAL_FILTER_KERNELS(ScatterParts, double);

}  // namespace refocal::cuda
