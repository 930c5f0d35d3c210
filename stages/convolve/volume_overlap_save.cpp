#include "stages/convolve/volume_overlap_save.hpp"

#include <map>

#include "ops/for_each_row.hpp"
#include "stages/convolve/block_constants.hpp"
#include "stages/convolve/block_sweeps.hpp"
#include "stages/convolve/blocking.hpp"
#include "stages/convolve/repair_cpu.hpp"
#include "stages/convolve/repair_cuda.hpp"
#include "stages/convolve/scatter.hpp"
#include "stages/convolve/volume_kernels.hpp"
#include "stages/convolve/volume_transforms.hpp"

namespace refocal {
namespace {

Index block_size_from(Index samples) {
  return VolumeCells::kMaxSide * smooth_size(ceil_div(samples, VolumeCells::kMaxSide));
}

/// A longer block would gain little, and would spread a bright spot's rounding further.
Index longest_block(Index overlap) {
  constexpr Index kShortest = 32;
  constexpr Index kLongest = 320;
  constexpr Index kOverlapsLong = 5;
  return block_size_from(std::max(std::clamp(kOverlapsLong * overlap, kShortest, kLongest), 2 * overlap));
}

/// The fewest blocks share a tile evenly.
Shape block_for(const Filter& filter, const Shape& tile) {
  Shape block;
  for (const AxisWindow& along : filter.windowing.windows) {
    const Index overlap = along.window.taps - 1;
    const Index outputs = std::max<Index>(tile[along.axis], 1);
    const Index count = ceil_div(outputs, longest_block(overlap) - overlap);
    block.push_back(block_size_from(ceil_div(outputs, count) + overlap));
  }
  return block;
}

/// A tile that just needs a second block has shorter blocks than a smaller tile has, yet must not ask for less scratch.
/// So what scales with one block is sized by this, which no smaller tile's block exceeds.
Shape largest_block_up_to(const Filter& filter, Shape tile) {
  for (const AxisWindow& along : filter.windowing.windows) {
    const Index overlap = along.window.taps - 1;
    tile[along.axis] = std::min(tile[along.axis], longest_block(overlap) - overlap);
  }
  return block_for(filter, tile);
}

Index cell_count(const Filter& filter, const Blocking& blocking) {
  const std::optional<VolumeCells> cells = volume_cells_of(filter);
  return cells ? blocking.grid.count * blocking.grid.samples() / cells->samples() : 0;
}

/// The blocks' size follows the chunk's, and their gains are as large as one of them. So each chunk transforms the
/// kernel too, and the caps count its spectrum as scratch.
class VolumeOperation final : public Operation {
 public:
  VolumeOperation(const Filter& filter, const std::optional<Fusion>& fusion, Device& device)
      : filter_(filter),
        device_(device),
        constants_(filter, short_block(filter), BlockConstants::Bins::none, device),
        transforms_(device, fusion) {}

  void reserve(const Shape& tile) override {
    const Blocking blocking(filter_, block_for(filter_, tile), tile);
    device_.reserve(over_planes(blocking.forward, filter_.taps.shape.front()));
    device_.reserve(along_z(blocking));
    transforms_.reserve(blocking);
  }

  void enqueue(Stream& stream, const Launch& launch) override {
    const Shape block = block_for(filter_, shape_of(launch.domain));
    const Blocking blocking(filter_, block, shape_of(launch.domain));
    std::span<std::byte> scratch = launch.scratch;
    auto* const records = carve<BlockRecord>(scratch, blocking.records());
    const std::span<std::byte> for_repair = scratch;
    BlocksCall call = constants_.call(launch, blocking.grid, records);
    const Index cells = cell_count(filter_, blocking);
    if (cells > 0) call.volume_cells.are_heavy = carve<std::uint8_t>(scratch, cells);
    auto* const moments = carve<CellMoments>(scratch, cells);
    std::byte* const gains = carve(scratch, blocking.bins() * blocking.forward.complex_bytes());

    for_each_row(stream, 1, blocking.records(), ClearRecordsKernel{records});
    call.visit([&](const auto& blocked) { filter_blocks(stream, blocked, blocking, {moments, gains, scratch}); });
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda) {
        cuda::scatter_blocks(stream, call, scratch.data());
        return cuda::repair_blocks(stream, call, for_repair.data(), std::ssize(for_repair));
      }
    }
    cpu::scatter_blocks(stream, call, scratch.data());
    host_repairers_.try_emplace(block, block, filter_.result_type().complex)
        .first->second.enqueue(stream, call, for_repair);
  }

 private:
  struct Buffers {
    CellMoments* moments;
    std::byte* gains;
    /// This is laid out as Blocking says.
    std::span<std::byte> blocks;
  };

  /// Only the planes that have taps are transformed along y and x.
  template <class In, class Tap>
  static void make_gains(Stream& stream, const BlockedChunk<In, Tap>& blocked, const Blocking& blocking,
                         const Buffers& buffers) {
    using Real = RealOf<In>;
    const BlockGrid& grid = blocking.grid;
    const Index planes = blocked.chunk.layout.z.taps;
    std::byte* const spectra = buffers.blocks.data() + blocking.spectra_at();
    const std::span<std::byte> work = buffers.blocks.subspan(blocking.work_at());
    const FftLayout columns = along_z(blocking);
    for_each_row(stream, planes * grid.y.size, grid.x.size,
                 PlaceTapsKernel<In, Tap>{blocked, 1 / static_cast<Real>(grid.samples()),
                                          reinterpret_cast<Product<In, Tap>*>(buffers.blocks.data())});
    stream.transform(over_planes(blocking.forward, planes), buffers.blocks.data(), spectra, work);
    for_each_row(stream, grid.z.size, columns.inner,
                 PlacePlanesKernel<Real>{planes, grid.z.size, columns.inner, reinterpret_cast<Complex<Real>*>(spectra),
                                         reinterpret_cast<Complex<Real>*>(buffers.gains)});
    stream.transform(columns, buffers.gains, buffers.gains, work);
  }

  /// Leaves the filtered blocks where their samples were.
  template <class In, class Tap>
  void filter_blocks(Stream& stream, const BlockedChunk<In, Tap>& blocked, const Blocking& blocking,
                     const Buffers& buffers) {
    using Real = RealOf<In>;
    using Out = Product<In, Tap>;
    const BlockGrid& grid = blocking.grid;
    const VolumeCells& cells = blocked.volume_cells;
    auto* const samples = reinterpret_cast<Out*>(buffers.blocks.data());
    const Index cell_rows = cells.are_heavy != nullptr ? grid.count * cells.planes(grid) * cells.rows(grid) : 0;

    make_gains(stream, blocked, blocking, buffers);
    gather_blocks(stream, blocked, samples);
    if constexpr (std::is_same_v<Real, float>)
      for_each_row(stream, cell_rows, cells.columns(grid),
                   CellMomentsKernel<Out>{grid, cells, samples, buffers.moments});
    transforms_.filter(stream, blocking, buffers.gains, buffers.blocks);
    find_output_peaks(stream, blocked.blocks, samples);
    if constexpr (std::is_same_v<Real, float>) {
      const std::span<const VolumeProbe> probes = constants_.volume_probes();
      for_each_row(stream, cell_rows, cells.columns(grid),
                   HeavyCellsKernel{blocked.blocks, blocked.rounding, cells, buffers.moments, probes.data(),
                                    static_cast<int>(probes.size())});
    }
  }

  const Filter& filter_;
  Device& device_;
  BlockConstants constants_;
  VolumeTransforms transforms_;
  /// There is one for each size of block.
  std::map<Shape, cpu::Repairer> host_repairers_;
};

class VolumeOverlapSave final : public Step {
 public:
  VolumeOverlapSave(Filter filter, const std::optional<Fusion>& fusion)
      : Step(overlap_save_signature(filter)), filter_(std::move(filter)), fusion_(fusion) {}

  [[nodiscard]] std::shared_ptr<const Step> fused_inside(const Fusion& fusion) const override {
    if (element_count(signature().extents()) < fusion.min_elements) return nullptr;
    return std::make_shared<VolumeOverlapSave>(filter_, Fusion{.gpu = fusion.gpu});
  }

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Blocking blocking(filter_, block_for(filter_, tile), tile);
    const Blocking largest(filter_, largest_block_up_to(filter_, tile), tile);
    const Index cells = cell_count(filter_, blocking);
    const Shape one_block(tile.size(), 1);
    const Index work = std::max(blocking.forward.work_bytes(),
                                Blocking(filter_, largest.forward.sizes, one_block).forward.work_bytes());
    const Index filtering = carved_bytes(cells) + carved_bytes(cells * Index{sizeof(CellMoments)}) +
                            carved_bytes(largest.bins() * largest.forward.complex_bytes()) + blocking.work_at() + work;
    return blocking.record_bytes() + std::max(filtering, largest.repair_bytes());
  }

  [[nodiscard]] Index constant_bytes() const override { return BlockConstants::bytes(filter_, 0); }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    return std::make_unique<VolumeOperation>(filter_, fusion_, device);
  }

 private:
  Filter filter_;
  std::optional<Fusion> fusion_;
};

}  // namespace

std::shared_ptr<const Step> make_volume_overlap_save(Filter filter) {
  return std::make_shared<VolumeOverlapSave>(std::move(filter), std::nullopt);
}

}  // namespace refocal
