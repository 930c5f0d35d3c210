#include <numeric>

#include "ops/for_each_row.hpp"
#include "stages/convolve/line_cells.hpp"
#include "stages/convolve/output_run.hpp"
#include "stages/convolve/overlap_save_kernels.hpp"
#include "stages/convolve/scatter.hpp"

namespace refocal::cpu {
namespace {

constexpr Index kOutputsPerTask = 16 * kKiB;
static_assert(kOutputsPerTask >= kMaxSamplesInCells, "a task takes the whole of a block that has cells");

template <class T>
float root_mean_square(const T* values, Index count) {
  constexpr Index kLanes = 32;
  const std::span parts(reinterpret_cast<const float*>(values), count * (kIsComplex<T> ? 2 : 1));
  std::array<float, kLanes> energies{};
  Index done = 0;
  for (; done + kLanes <= std::ssize(parts); done += kLanes) {
    for (Index i = 0; i < kLanes; ++i) energies[i] += parts[done + i] * parts[done + i];
  }
  float energy = std::reduce(energies.begin(), energies.end());
  for (const float part : parts.subspan(done)) energy += part * part;
  // The least normal number stands for squares that underflow.
  return std::sqrt(energy / static_cast<float>(count) + std::numeric_limits<float>::min());
}

/// A row kernel, whose rows are the rows of outputs of all blocks.
template <class In, class Tap>
class RowScatter {
 public:
  using Real = RealOf<In>;
  using Out = Product<In, Tap>;

  RowScatter(const BlockedChunk<In, Tap>& blocked, std::span<const CellProbe> cell_probes, const Out* results)
      : blocked_(blocked), cell_probes_(cell_probes), results_(results) {}

  void operator()(Index row, Index first, Index end) const {
    const BlockGrid& grid = blocked_.blocks.grid;
    const WindowedLayout& layout = blocked_.chunk.layout;
    Index block = row;
    const Index y = take_digit(block, grid.y.step);
    const Index z = take_digit(block, grid.z.step);
    if (load_relaxed(blocked_.blocks.records[block].failed) != 0) return;
    const Site start = grid.corner_of(block, layout).moved(z, y, 0);
    if (start.z >= layout.z.outputs || start.y >= layout.y.outputs) return;
    const Real threshold = threshold_of(blocked_.rounding, blocked_.blocks.records[block]);
    if (!is_finite(threshold)) return blocked_.blocks.flag(block, &BlockRecord::failed);

    const Out* const line = results_ + ((block * grid.z.size + z) * grid.y.size + y) * grid.x.size;
    Out* const target = blocked_.chunk.output + start.output_offset(layout);
    const Index stride = layout.x.output_stride;
    end = std::min(end, layout.x.outputs - start.x);
    int uncertain = 0;
    for (Index x = first; x < end; ++x) {
      target[x * stride] = line[x];
      uncertain += size_of(line[x]) < threshold ? 1 : 0;
    }
    if constexpr (std::is_same_v<Real, float>) {
      if (!cell_probes_.empty() && uncertain * kRun > end) return verify_by_cells(block, start, line, end);
    }
    for (Index x = first; uncertain != 0 && x < end; x += kRun) {
      if (cells_clear(block, {{}, z, y, x}, std::min(kRun, end - x))) continue;
      OutputRun<In, Tap> run(blocked_, start.moved(0, 0, x), threshold);
      if (!run.verify(block, line + x, std::min(kRun, end - x))) return;
    }
  }

 private:
  /// Whether a volume's cells vouch for so many outputs, from a place within the block that starts a cell.
  [[nodiscard]] bool cells_clear(Index block, const Site& first, Index count) const {
    const VolumeCells& cells = blocked_.volume_cells;
    for (Index x = first.x; x < first.x + count; x += Index{1} << cells.side_bits[2]) {
      if (!cells.clears(blocked_.blocks.grid, block, static_cast<int>(first.z), static_cast<int>(first.y),
                        static_cast<int>(x)))
        return false;
    }
    return true;
  }

  /// Where most runs have an uncertain output, it pays to lower the threshold and to weigh whole cells.
  void verify_by_cells(Index block, const Site& start, const Out* line, Index outputs) const {
    const Index samples = blocked_.blocks.grid.x.size;
    const BlockRecord& record = blocked_.blocks.records[block];
    const float threshold = blocked_.rounding.threshold(
        size_from_key<float>(record.sample_peak),
        output_level(size_from_key<float>(record.output_peak), root_mean_square(line, samples)));
    const LineCells cells(blocked_.chunk, start, samples);
    constexpr int kCellsPerRun = kRun / kCellSamples;
    for (Index first = 0; first * kCellSamples < outputs; first += LineCells::kCellsAtOnce) {
      std::uint32_t light = cells.light(first, cell_probes_, threshold);
      for (Index x = first * kCellSamples; light != 0 && x < outputs; x += kRun, light >>= kCellsPerRun) {
        if (light % (1U << kCellsPerRun) == 0) continue;
        OutputRun<In, Tap> run(blocked_, start.moved(0, 0, x), threshold);
        if (!run.verify(block, line + x, std::min(kRun, outputs - x))) return;
      }
    }
  }

  BlockedChunk<In, Tap> blocked_;
  std::span<const CellProbe> cell_probes_;
  const Out* results_;
};

}  // namespace

void scatter_blocks(refocal::Stream& stream, const BlocksCall& call, const std::byte* results) {
  dynamic_cast<Stream&>(stream).post([call, results](Executor& executor) {
    const BlockGrid& grid = call.blocks.grid;
    call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
      for_each_segment(
          executor, grid.count * grid.z.step * grid.y.step, grid.x.step, kOutputsPerTask,
          RowScatter<In, Tap>(blocked, call.cell_probes, reinterpret_cast<const Product<In, Tap>*>(results)));
    });
  });
}

}  // namespace refocal::cpu
