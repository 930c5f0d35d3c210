#include "stages/convolve/overlap_save.hpp"

#include "ops/elementwise/gain_kernel.hpp"
#include "ops/for_each_row.hpp"
#include "stages/convolve/block_constants.hpp"
#include "stages/convolve/block_sweeps.hpp"
#include "stages/convolve/blocking.hpp"
#include "stages/convolve/fused_blocks.hpp"
#include "stages/convolve/repair_cpu.hpp"
#include "stages/convolve/repair_cuda.hpp"
#include "stages/convolve/scatter.hpp"
#include "stages/convolve/volume_overlap_save.hpp"

namespace refocal {
namespace {

/// The transform's size along each window for a GPU's fused kernel, if that takes the filter.
std::optional<Shape> choose_fused_block(const Filter& filter) {
  // Along one axis a sample costs nearly the same in blocks of up to this size, so less overlap is a gain.
  constexpr Index kLongestCheapBlock = 4096;
  const Index first_overlap = filter.windowing.windows.front().window.taps - 1;
  const Index shortest =
      filter.windowing.windows.size() == 1 ? std::clamp<Index>(8 * first_overlap, 1024, kLongestCheapBlock) : 64;
  for (const Index kernels_long : {4, 2}) {
    Shape block;
    for (const auto& [axis, window, outputs] : filter.windowing.windows) {
      const Index overlap = window.taps - 1;
      block.push_back(power_of_two_from(
          std::min(std::max(shortest, kernels_long * overlap), std::max<Index>(outputs, 1) + overlap)));
    }
    if (cuda::suits_fused_blocks(filter.tap_type().scalar, block)) return block;
  }
  return std::nullopt;
}

Index fused_scratch_bytes(const Blocking& blocking) {
  return blocking.record_bytes() +
         std::max(cuda::fused_mask_bytes(blocking.grid), cuda::repair_group_bytes(blocking.grid));
}

class OverlapSaveOperation final : public Operation {
 public:
  OverlapSaveOperation(const Filter& filter, const Shape& block, bool fused, Device& device)
      : filter_(filter),
        block_(block),
        fused_(fused),
        device_(device),
        constants_(filter, block, fused ? BlockConstants::Bins::all_transposed : BlockConstants::Bins::as_fft_layout,
                   device),
        host_repairer_(block, filter.result_type().complex) {}

  void reserve(const Shape& tile) override {
    if (fused_) return;
    const Blocking blocking(filter_, block_, tile);
    device_.reserve(blocking.forward);
    device_.reserve(blocking.inverse);
  }

  void enqueue(Stream& stream, const Launch& launch) override {
    const Blocking blocking(filter_, block_, shape_of(launch.domain));
    if (blocking.grid.count == 0) return;
    std::span<std::byte> scratch = launch.scratch;
    const BlocksCall call = begin(stream, launch, blocking, scratch);
    if (!fused_) call.visit([&](const auto& blocked) { filter_unfused(stream, blocked, blocking, scratch); });
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda) {
        if (fused_) {
          const cuda::FusedFilter filter = fused_filter(call, scratch);
          cuda::filter_fused_blocks(stream, filter);
          cuda::verify_fused_blocks(stream, call, filter.masks);
        } else {
          cuda::scatter_blocks(stream, call, scratch.data());
        }
        return cuda::repair_blocks(stream, call, scratch.data(), std::ssize(scratch));
      }
    }
    cpu::scatter_blocks(stream, call, scratch.data());
    host_repairer_.enqueue(stream, call, scratch);
  }

  /// Gives each filter a part of the scratch, which is sized for unfused blocks, and so is most often enough.
  static bool try_together([[maybe_unused]] Stream& stream, std::span<const std::unique_ptr<Operation>> operations,
                           std::span<const Launch> launches) {
    const auto* const first = dynamic_cast<const OverlapSaveOperation*>(operations.front().get());
    if (first == nullptr || !first->fused_ || !cuda::suits_fused_bank(first->block_)) return false;
    const Blocking blocking(first->filter_, first->block_, shape_of(launches.front().domain));
    const Index part =
        std::ssize(launches.front().scratch) / std::ssize(operations) / kBufferAlignment * kBufferAlignment;
    if (blocking.grid.count == 0 || part < fused_scratch_bytes(blocking)) return false;
    std::vector<cuda::FusedFilter> filters;
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const auto& operation = dynamic_cast<const OverlapSaveOperation&>(*operations[i]);
      std::span<std::byte> scratch = launches[i].scratch.subspan(i * part, part);
      const BlocksCall call = operation.begin(stream, launches[i], blocking, scratch);
      filters.push_back(operation.fused_filter(call, scratch));
    }
    if constexpr (kBuiltWithCuda) {
      cuda::filter_fused_bank(stream, filters);
      for (const auto& [call, gains, masks] : filters) {
        cuda::verify_fused_blocks(stream, call, masks);
        cuda::repair_blocks(stream, call, reinterpret_cast<std::byte*>(masks), part - blocking.record_bytes());
      }
    }
    return true;
  }

 private:
  /// Takes the blocks' records off the scratch, and clears them.
  BlocksCall begin(Stream& stream, const Launch& launch, const Blocking& blocking,
                   std::span<std::byte>& scratch) const {
    auto* const records = carve<BlockRecord>(scratch, blocking.records());
    for_each_row(stream, 1, blocking.records(), ClearRecordsKernel{records});
    return constants_.call(launch, blocking.grid, records);
  }

  [[nodiscard]] cuda::FusedFilter fused_filter(const BlocksCall& call, std::span<std::byte> scratch) const {
    return {call, constants_.gains().as<Complex<float>>(), reinterpret_cast<std::uint16_t*>(scratch.data())};
  }

  /// Leaves the filtered blocks at the start of the scratch.
  template <class In, class Tap>
  void filter_unfused(Stream& stream, const BlockedChunk<In, Tap>& blocked, const Blocking& blocking,
                      std::span<std::byte> scratch) const {
    using Real = RealOf<In>;
    using Out = Product<In, Tap>;
    const Index count = blocking.grid.count;
    auto* const samples = reinterpret_cast<Out*>(scratch.data());
    std::byte* const spectra = scratch.data() + blocking.spectra_at();
    auto* const bins = reinterpret_cast<Complex<Real>*>(spectra);
    const std::span<std::byte> work = scratch.subspan(blocking.work_at());

    gather_blocks(stream, blocked, samples);
    stream.transform(blocking.forward, scratch.data(), spectra, work);
    for_each_row(stream, count, blocking.bins(),
                 GainKernel<Real>{bins, constants_.gains().as<Complex<Real>>(), bins, 1, blocking.bins(), nullptr});
    stream.transform(blocking.inverse, spectra, scratch.data(), work);
    find_output_peaks(stream, blocked.blocks, samples);
  }

  const Filter& filter_;
  const Shape& block_;
  bool fused_;
  Device& device_;
  BlockConstants constants_;
  cpu::Repairer host_repairer_;
};

class OverlapSave final : public Step {
 public:
  explicit OverlapSave(Filter filter)
      : Step(overlap_save_signature(filter)),
        filter_(std::move(filter)),
        block_(short_block(filter_)),
        fused_block_(choose_fused_block(filter_)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Blocking blocking(filter_, block_, tile);
    const Index bytes = blocking.record_bytes() + std::max(blocking.transform_bytes(), blocking.repair_bytes());
    if (!fused_block_) return bytes;
    return std::max(bytes, fused_scratch_bytes({filter_, *fused_block_, tile}));
  }

  [[nodiscard]] Index constant_bytes() const override {
    const Blocking blocking(filter_, block_, signature().extents());
    return BlockConstants::bytes(filter_, std::max(blocking.bins(), fused_block_ ? element_count(*fused_block_) : 0));
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    if constexpr (kBuiltWithCuda) {
      const std::optional<GpuTraits> gpu = device.gpu();
      if (gpu && fused_block_ && cuda::holds_fused_block(*gpu, element_count(*fused_block_)))
        return std::make_unique<OverlapSaveOperation>(filter_, *fused_block_, true, device);
    }
    return std::make_unique<OverlapSaveOperation>(filter_, block_, false, device);
  }

 private:
  Filter filter_;
  Shape block_;
  std::optional<Shape> fused_block_;
};

}  // namespace

std::shared_ptr<const Step> make_overlap_save(Filter filter) {
  if (filter.windowing.windows.size() == 3) return make_volume_overlap_save(std::move(filter));
  return std::make_shared<OverlapSave>(std::move(filter));
}

bool try_overlap_save_together(Stream& stream, std::span<const std::unique_ptr<Operation>> operations,
                               std::span<const Launch> launches) {
  return operations.size() > 1 && OverlapSaveOperation::try_together(stream, operations, launches);
}

double overlap_save_cost(const Filter& filter) {
  // The chunks are not known yet, so a volume is costed with the blocks that small ones have.
  const Shape block = short_block(filter);
  const ArraySpec result = filter.result();
  const Index samples = Blocking(filter, block, result.shape).forward.outer * element_count(block);
  // Gathering, multiplying and scattering, and two transforms along each axis: each reads and writes the blocks.
  // A GPU that fuses them is worth two sweeps, and a CPU all of them. Between the two, neither loses much.
  const Index sweeps = choose_fused_block(filter) ? 2 + std::ssize(block) : 3 + 2 * std::ssize(block);
  return kCostOfByte * static_cast<double>(2 * sweeps * result.dtype.bytes()) * static_cast<double>(samples) /
         static_cast<double>(std::max<Index>(result.elements(), 1));
}

}  // namespace refocal
