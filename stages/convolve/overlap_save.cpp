#include "stages/convolve/overlap_save.hpp"

#include <bit>

#include "engine/backends/cpu/fftw.hpp"
#include "ops/elementwise/gain_kernel.hpp"
#include "ops/for_each_row.hpp"
#include "stages/convolve/fused_blocks.hpp"
#include "stages/convolve/overlap_save_kernels.hpp"

namespace refocal {
namespace {

Index power_of_two_from(Index least) { return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(least))); }

/// The transform's size along each window.
Shape choose_block(const Filter& filter) {
  // By the number of axes: the more there are, the sooner a long block outgrows the caches.
  constexpr std::array<Index, 3> kShortest{1024, 64, 32};
  constexpr std::array<Index, 3> kKernelsLong{4, 4, 2};
  const std::size_t choice = filter.windowing.windows.size() - 1;
  Shape block;
  for (const auto& [axis, window, outputs] : filter.windowing.windows) {
    const Index overlap = window.taps - 1;
    const Index wanted = std::max(kShortest.at(choice), kKernelsLong.at(choice) * overlap);
    const Index power_of_two = power_of_two_from(wanted);
    // Even blocks share the outputs. Their size is even, since cuFFT wants real rows aligned as complex ones.
    const Index count = std::max<Index>(ceil_div(outputs, power_of_two - overlap), 1);
    block.push_back(2 * smooth_size(ceil_div(std::max<Index>(ceil_div(outputs, count), 1) + overlap, 2)));
  }
  return block;
}

/// The same for a GPU's single kernel, if that takes the filter.
std::optional<Shape> choose_fused_block(const Filter& filter) {
  const Index shortest = filter.windowing.windows.size() == 1 ? 1024 : 64;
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

/// The blocks of one chunk, and their place in its scratch.
struct Blocking {
  /// Along z, y and x.
  std::array<BlockAxis, 3> axes;
  FftLayout forward;
  FftLayout inverse;
  Index spectra_at = 0;
  Index work_at = 0;

  Blocking(const Filter& filter, const Shape& block, Shape tile) {
    for (std::size_t i = 0; i < block.size(); ++i) {
      const AxisWindow& along = filter.windowing.windows[i];
      const Index step = block[i] - along.window.taps + 1;
      tile[along.axis] = ceil_div(tile[along.axis], step);
      axes.at(axes.size() - block.size() + i) = {block[i], step, tile[along.axis]};
    }
    const DType type = filter.result_type();
    forward = {type.complex ? FftKind::forward : FftKind::real_to_complex, type.scalar, element_count(tile), block};
    inverse = {type.complex ? FftKind::inverse : FftKind::complex_to_real, type.scalar, forward.outer, block};
    // Complex blocks are transformed in place.
    if (!type.complex) spectra_at = round_up(forward.outer * element_count(block) * type.bytes(), kBufferAlignment);
    work_at = spectra_at + round_up(forward.outer * bins() * forward.complex_bytes(), kBufferAlignment);
  }

  [[nodiscard]] Index bins() const { return element_count(forward.spectrum_sizes()); }
  [[nodiscard]] Index rows() const { return forward.outer * axes[0].size * axes[1].size; }
};

/// In double, with the inverse transform's 1/N in it.
std::vector<Number> kernel_spectrum(const Filter& filter, const Shape& block) {
  const Index size = element_count(block);
  std::vector<Number> spectrum(size);
  for (Index tap = 0; tap < std::ssize(filter.taps.values); ++tap) {
    const Shape position = position_of(tap, filter.taps.shape);
    Index mirrored = 0;
    for (std::size_t i = 0; i < block.size(); ++i) mirrored = mirrored * block[i] + floor_mod(-position[i], block[i]);
    spectrum[mirrored] = filter.taps.values[tap] / static_cast<double>(size);
  }
  cpu::transform_now({.precision = Scalar::float64, .sizes = block}, spectrum.data(), spectrum.data());
  return spectrum;
}

/// The bins that blocks of the filter's result have.
std::vector<Number> blocks_gains(const Filter& filter, const Shape& block) {
  std::vector<Number> spectrum = kernel_spectrum(filter, block);
  if (filter.result_type().complex) return spectrum;
  std::vector<Number> half;
  for (Index bin = 0; bin < std::ssize(spectrum); ++bin) {
    if (bin % block.back() <= block.back() / 2) half.push_back(spectrum[bin]);
  }
  return half;
}

class OverlapSaveOperation final : public Operation {
 public:
  OverlapSaveOperation(const Filter& filter, const Shape& block, Device& device)
      : filter_(filter),
        block_(block),
        device_(device),
        taps_(upload_as(filter.tap_type(), filter.taps.values, device)),
        gains_(upload_as(filter.tap_type().as_complex(), blocks_gains(filter, block), device)) {}

  void reserve(const Shape& tile) override {
    const Blocking blocking(filter_, block_, tile);
    device_.reserve(blocking.forward);
    device_.reserve(blocking.inverse);
  }

  void enqueue(Stream& stream, const Launch& launch) override {
    const Blocking blocking(filter_, block_, shape_of(launch.domain));
    filter_.call(launch, Windowing::Spare::unit, taps_).visit([&](const auto& chunk) {
      enqueue_typed(stream, chunk, blocking, launch.scratch);
    });
  }

 private:
  template <class In, class Tap>
  void enqueue_typed(Stream& stream, const FilterChunk<In, Tap>& chunk, const Blocking& blocking,
                     std::span<std::byte> scratch) const {
    using Bin = Complex<RealOf<In>>;
    const auto& [z, y, x] = blocking.axes;
    const BlockedChunk<In, Tap> blocked{chunk, z, y, x, reinterpret_cast<Product<In, Tap>*>(scratch.data())};
    std::byte* const spectra = scratch.data() + blocking.spectra_at;
    auto* const bins = reinterpret_cast<Bin*>(spectra);
    const std::span<std::byte> work = scratch.subspan(blocking.work_at);

    for_each_row(stream, blocking.rows(), x.size, GatherKernel<In, Tap>{blocked});
    stream.transform(blocking.forward, scratch.data(), spectra, work);
    for_each_row(stream, blocking.forward.outer, blocking.bins(),
                 GainKernel<RealOf<In>>{bins, gains_.as<Bin>(), bins, 1, blocking.bins(), nullptr});
    stream.transform(blocking.inverse, spectra, scratch.data(), work);
    for_each_row(stream, blocking.rows(), x.step, ScatterKernel<In, Tap>{blocked});
  }

  const Filter& filter_;
  const Shape& block_;
  Device& device_;
  Buffer taps_;
  Buffer gains_;
};

class FusedOperation final : public Operation {
 public:
  FusedOperation(const Filter& filter, const Shape& block, Device& device)
      : filter_(filter),
        block_(block),
        taps_(upload_as(filter.tap_type(), filter.taps.values, device)),
        gains_(upload_as(filter.tap_type().as_complex(), transposed(kernel_spectrum(filter, block)), device)) {}

  void enqueue(Stream& stream, const Launch& launch) override {
    const Blocking blocking(filter_, block_, shape_of(launch.domain));
    if constexpr (kBuiltWithCuda) {
      cuda::filter_fused_blocks(stream, filter_.call(launch, Windowing::Spare::unit, taps_), blocking.axes[1],
                                blocking.axes[2], gains_.as<Complex<float>>());
    }
  }

 private:
  [[nodiscard]] std::vector<Number> transposed(const std::vector<Number>& bins) const {
    std::vector<Number> result;
    for (Index x = 0; x < block_.back(); ++x) {
      for (Index bin = x; bin < std::ssize(bins); bin += block_.back()) result.push_back(bins[bin]);
    }
    return result;
  }

  const Filter& filter_;
  const Shape& block_;
  Buffer taps_;
  Buffer gains_;
};

class OverlapSave final : public Step {
 public:
  explicit OverlapSave(Filter filter)
      : Step(filter.signature("fft")),
        filter_(std::move(filter)),
        block_(choose_block(filter_)),
        fused_block_(choose_fused_block(filter_)) {}

  [[nodiscard]] Index scratch_bytes(const Shape& tile) const override {
    const Blocking blocking(filter_, block_, tile);
    return blocking.work_at + blocking.forward.work_bytes();
  }

  [[nodiscard]] Index constant_bytes() const override {
    const Blocking blocking(filter_, block_, signature().extents());
    const Index bins = std::max(blocking.bins(), fused_block_ ? element_count(*fused_block_) : 0);
    return filter_.tap_bytes() + round_up(bins * blocking.forward.complex_bytes(), kBufferAlignment);
  }

  [[nodiscard]] std::unique_ptr<Operation> prepare(Device& device) const override {
    if constexpr (kBuiltWithCuda) {
      if (device.backend() == Backend::cuda && fused_block_ && cuda::holds_fused_block(element_count(*fused_block_)))
        return std::make_unique<FusedOperation>(filter_, *fused_block_, device);
    }
    return std::make_unique<OverlapSaveOperation>(filter_, block_, device);
  }

 private:
  Filter filter_;
  Shape block_;
  std::optional<Shape> fused_block_;
};

}  // namespace

std::shared_ptr<const Step> make_overlap_save(Filter filter) {
  return std::make_shared<OverlapSave>(std::move(filter));
}

double overlap_save_cost(const Filter& filter) {
  const Shape block = choose_block(filter);
  const ArraySpec result = filter.result();
  const Index samples = Blocking(filter, block, result.shape).forward.outer * element_count(block);
  // Gathering, multiplying and scattering, and two transforms along each axis: each reads and writes the blocks.
  // A GPU that fuses them is worth two sweeps, and a CPU all of them. Between the two, neither loses much.
  const Index sweeps = choose_fused_block(filter) ? 2 + std::ssize(block) : 3 + 2 * std::ssize(block);
  return kCostOfByte * static_cast<double>(2 * sweeps * result.dtype.bytes()) * static_cast<double>(samples) /
         static_cast<double>(std::max<Index>(result.elements(), 1));
}

}  // namespace refocal
