#include "stages/focus/backproject/sum/sum_operation.hpp"

#include "engine/backends/cpu/stream.hpp"
#include "ops/device_counter.hpp"
#include "stages/focus/backproject/sum/sum_cuda.hpp"

namespace refocal::backproject {
namespace {

/// Within this many radii of a tile's middle, an element's distances are more exact from their components.
constexpr double kTouchingRadii = 1.25;

std::optional<StackMethod> method_on(const Device& device, const SumPlan& plan) {
  if constexpr (kBuiltWithCuda) {
    if (device.backend() == Backend::cuda && plan.stack_method(true)) return plan.stack_method(has_tensor_kernels());
  }
  return std::nullopt;
}

Lookup lookup_for(const Upsampling& upsampling, double speed) {
  constexpr double kEndless = std::numeric_limits<float>::max() / 2;
  const auto [first, last] = upsampling.record.value_or(std::pair{-kEndless, kEndless});
  return {
      upsampling.rate / speed, upsampling.frequency / speed, upsampling.start, first, last, upsampling.map.outputs(),
      !upsampling.record};
}

class SumOperation final : public Operation {
 public:
  SumOperation(const SumPlan& plan, const SumAxes& axes, const GridCoordinates& grid, Device& device)
      : plan_(plan),
        spec_(plan.spec()),
        axes_(axes),
        method_(method_on(device, plan)),
        lookup_(lookup_for(plan.upsampling(method_), spec_.speed)),
        mapper_(plan.upsampling(method_).map, device),
        non_finite_(device) {
    for (std::size_t side = 0; side < grid.size(); ++side) {
      if (!grid.at(side).empty()) grid_.at(side) = device.upload(grid.at(side));
    }
  }

  void reserve(const Shape& tile) override {
    const Counts chunk = axes_.counts_of(tile);
    const Counts block = plan_.block_of(chunk, method_);
    const bool whole_frames = block.traces == chunk.traces;
    mapper_.reserve(whole_frames ? block.frames * block.traces : block.traces);
    mapper_.reserve(whole_frames ? chunk.frames % block.frames * block.traces : chunk.traces % block.traces);
  }

  void enqueue(Stream& stream, const Launch& launch) override {
    const Region pixels(launch.domain.begin() + static_cast<Index>(axes_.image.first),
                        launch.domain.begin() + static_cast<Index>(axes_.image.end()));
    const Tiling tiling = plan_.tiling(shape_of(pixels), method_);
    const auto sum_in = [&]<class Real, class Length>(Real, Length) {
      if (spec_.tables.empty())
        return sum_blocks<Real>(stream, launch, tiling, straight_paths<Length>(launch, pixels, tiling));
      sum_blocks<Real>(stream, launch, tiling, tabulated_paths<Length>(launch, tiling));
    };
    if (spec_.traces.dtype.scalar == Scalar::float64) return sum_in(0.0, 0.0);
    // A stack's tiles in a chunk are about as wide as those of the whole image, for which the plan chose stacks.
    const bool is_wide = plan_.needs_double(tiling) && (!method_ || !spec_.tables.empty());
    is_wide ? sum_in(0.0F, 0.0) : sum_in(0.0F, 0.0F);
  }

  void conclude(Diagnostics& diagnostics) override { diagnostics.add(kSpreadNonFinite, non_finite_.take()); }

 private:
  template <class Length>
  [[nodiscard]] StraightPaths<Length> straight_paths(const Launch& launch, const Region& pixels,
                                                     const Tiling& tiling) const {
    const ImageSpread& spread = plan_.spread();
    const double radius = spread.tile_radius(tiling);
    // The series in pixel_offsets.hpp leaves out less than radius^4 / (2 distance^3). It is used only from the distance
    // where that is below the rounding error.
    const double error = std::numeric_limits<Length>::epsilon() / 4;
    StraightPaths<Length> paths{
        launch.inputs[1].as<StraightTrace>(),
        spread.is_grid() ? nullptr : launch.inputs[2].as<Point>(),
        {},
        {spec_.sending, spec_.f_number, spec_.tx_f_number, radius, radius / std::cbrt(2 * error)},
        static_cast<Length>(2 * spec_.f_number),
        static_cast<Length>(2 * spec_.tx_f_number),
        static_cast<Length>(kTouchingRadii * radius)};
    for (std::size_t side = 0, used = 0; spread.is_grid() && side < grid_.size(); ++side)
      paths.grid.at(side) = grid_.at(side).as<double>() + (spread.is_axis(side) ? pixels[used++].begin : 0);
    return paths;
  }

  template <class Length>
  [[nodiscard]] TabulatedPaths<Length> tabulated_paths(const Launch& launch, const Tiling& tiling) const {
    using Entry = TableEntry<Length>;
    const bool has_out = spec_.sending == Sending::from_point || spec_.sending == Sending::plane_wave;
    return {launch.inputs[1].as<TabulatedTrace>(), launch.inputs[2].as<Entry>(),
            has_out ? launch.inputs.back().as<Entry>() : nullptr, tiling.pixels()};
  }

  template <class Real, class Paths>
  void sum_blocks(Stream& stream, const Launch& launch, const Tiling& tiling, const Paths& paths) const {
    using Length = typename Paths::Length;
    const Shape tile = shape_of(launch.domain);
    const Index kept = axes_.kept.elements(tile);
    const Counts chunk = axes_.counts_of(tile);
    const Counts block = plan_.block_of(chunk, method_);
    std::span<std::byte> scratch = launch.scratch;
    auto* const tables = carve<Complex<Real>>(scratch, block.frames * block.traces * lookup_.size);
    const double legs = spec_.sending == Sending::from_receiver ? 2 : 1;
    Sum<Real, Paths> call{.paths = paths,
                          .tiling = tiling,
                          .lookup = lookup_,
                          .rates = {static_cast<Length>(legs * lookup_.samples_per_metre),
                                    static_cast<Length>(legs * lookup_.cycles_per_metre)},
                          .mask = lookup_.repeats ? static_cast<std::uint32_t>(lookup_.size - 1) : ~std::uint32_t{0},
                          .tables = tables,
                          .frame_stride = kept * tiling.pixels()};
    for (Index image = 0; image < kept; ++image) {
      for (Index frame = 0; frame < chunk.frames; frame += block.frames) {
        for (Index trace = 0; trace < chunk.traces; trace += block.traces) {
          call.frames = std::min(block.frames, chunk.frames - frame);
          call.trace_count = std::min(block.traces, chunk.traces - trace);
          call.paths.traces = paths.traces + image * chunk.traces + trace;
          call.images = launch.outputs[0].as<Complex<Real>>() + (frame * kept + image) * tiling.pixels();
          call.adds = trace > 0;
          upsample(stream, launch.inputs[0], (image * chunk.frames + frame) * chunk.traces + trace,
                   {call.frames, call.trace_count}, chunk.traces, reinterpret_cast<std::byte*>(tables), scratch);
          launch_sum(stream, call, scratch);
        }
      }
    }
  }

  /// Makes the tables of a block, which starts at the trace `first` of the input.
  void upsample(Stream& stream, const ConstBlock& input, Index first, Counts block, Index traces_per_frame,
                std::byte* tables, std::span<std::byte> scratch) const {
    const Index samples = spec_.traces.shape.back();
    // Whole frames follow each other in the input, and go in one call.
    const Index together = block.traces == traces_per_frame ? block.frames : 1;
    for (Index done = 0; done < block.frames; done += together) {
      mapper_.enqueue(stream, together * block.traces,
                      {input.data + (first + done * traces_per_frame) * samples * spec_.traces.dtype.bytes(), samples},
                      {tables + done * block.traces * plan_.table_bytes(method_), lookup_.size}, scratch,
                      non_finite_.address());
    }
  }

  template <class Real, class Paths>
  void launch_sum(Stream& stream, const Sum<Real, Paths>& call, [[maybe_unused]] std::span<std::byte> scratch) const {
    if constexpr (kBuiltWithCuda && std::is_same_v<Real, float> && !std::is_same_v<Paths, StraightPaths<double>>) {
      if (method_) {
        Stacks stacks = Stacks::of(*method_, call.frames, call.trace_count, lookup_.size);
        stacks.place_in(scratch);
        pack_stacks(stream, call.tables, call.frames, lookup_.size, stacks);
        return sum_stacks(stream, call, stacks);
      }
    }
    if constexpr (kBuiltWithCuda) {
      if (stream.backend() == Backend::cuda) return sum_on_gpu(stream, call);
    }
    dynamic_cast<cpu::Stream&>(stream).post([call](Executor& executor) { sum_on_cpu(executor, call); });
  }

  const SumPlan& plan_;
  const SumSpec& spec_;
  SumAxes axes_;
  std::optional<StackMethod> method_;
  Lookup lookup_;
  LineMapper mapper_;
  std::array<Buffer, 3> grid_;
  DeviceCounter non_finite_;
};

}  // namespace

std::unique_ptr<Operation> make_sum_operation(const SumPlan& plan, const SumAxes& axes, const GridCoordinates& grid,
                                              Device& device) {
  return std::make_unique<SumOperation>(plan, axes, grid, device);
}

}  // namespace refocal::backproject
