#include "ops/for_each_row.hpp"
#include "stages/convolve/output_run.hpp"
#include "stages/convolve/overlap_save_kernels.hpp"
#include "stages/convolve/scatter.hpp"

namespace refocal::cpu {
namespace {

/// A row kernel, whose rows are the rows of outputs of all blocks.
template <class In, class Tap>
class RowScatter {
 public:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  RowScatter(const BlockedChunk<In, Tap>& blocked, const Out* results) : blocked_(blocked), results_(results) {}

  void operator()(Index row, Index first, Index end) const {
    const BlockGrid& grid = blocked_.blocks.grid;
    const WindowedLayout& layout = blocked_.chunk.layout;
    Index block = row;
    const Index y = take_digit(block, grid.y.step);
    const Index z = take_digit(block, grid.z.step);
    if (load_relaxed(blocked_.blocks.records[block].failed) != 0) return;
    const Site start = grid.corner_of(block, layout).moved(z, y, 0);
    if (start.z >= layout.z.outputs || start.y >= layout.y.outputs) return;
    const Real threshold = threshold_of(blocked_, block);
    if (!is_finite(threshold)) return blocked_.blocks.flag(block, &BlockRecord::failed);

    const Out* const line = results_ + ((block * grid.z.size + z) * grid.y.size + y) * grid.x.size;
    Out* const target = blocked_.chunk.output + start.output_offset(layout);
    const Index stride = layout.x.output_stride;
    end = std::min(end, layout.x.outputs - start.x);
    int uncertain = 0;
    for (Index x = first; x < end; ++x) {
      target[x * stride] = line[x];
      uncertain |= size_of(line[x]) < threshold ? 1 : 0;
    }
    for (Index x = first; uncertain != 0 && x < end; x += kRun) {
      OutputRun<In, Tap> run(blocked_, start.moved(0, 0, x), threshold);
      if (!run.verify(block, line + x, std::min(kRun, end - x))) return;
    }
  }

 private:
  BlockedChunk<In, Tap> blocked_;
  const Out* results_;
};

}  // namespace

void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results) {
  dynamic_cast<Stream&>(stream).post([call, results](Executor& executor) {
    constexpr Index kOutputsPerTask = 16 * kKiB;
    const BlockGrid& grid = call.blocks.grid;
    call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
      for_each_segment(executor, grid.count * grid.z.step * grid.y.step, grid.x.step, kOutputsPerTask,
                       RowScatter<In, Tap>(blocked, reinterpret_cast<const Product<In, Tap>*>(results)));
    });
  });
}

}  // namespace refocal::cpu
