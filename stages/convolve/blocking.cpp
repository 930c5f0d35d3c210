#include "stages/convolve/blocking.hpp"

#include "stages/convolve/repair_cpu.hpp"
#include "stages/convolve/repair_cuda.hpp"

namespace refocal {

Blocking::Blocking(const Filter& filter, const Shape& block, Shape tile) {
  const std::array axes{&grid.z, &grid.y, &grid.x};
  for (std::size_t i = 0; i < block.size(); ++i) {
    const AxisWindow& along = filter.windowing.windows[i];
    const Index step = block[i] - along.window.taps + 1;
    tile[along.axis] = ceil_div(tile[along.axis], step);
    *axes.at(axes.size() - block.size() + i) = {block[i], step, tile[along.axis]};
  }
  grid.count = element_count(tile);
  const DType type = filter.result_type();
  forward = {type.complex ? FftKind::forward : FftKind::real_to_complex, type.scalar, grid.count, block};
  inverse = {type.complex ? FftKind::inverse : FftKind::complex_to_real, type.scalar, grid.count, block};
}

Index Blocking::spectra_at() const {
  return forward.is_real() ? carved_bytes(grid.count * grid.samples() * forward.complex_bytes() / 2) : 0;
}

Index Blocking::work_at() const { return spectra_at() + carved_bytes(grid.count * bins() * forward.complex_bytes()); }

Index Blocking::repair_bytes() const {
  return std::max(cuda::repair_group_bytes(grid), cpu::Repairer(forward.sizes, !forward.is_real()).group_bytes());
}

Shape short_block(const Filter& filter) {
  // These go by the number of axes: the more there are, the sooner a long block outgrows the caches.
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

Signature overlap_save_signature(const Filter& filter) {
  // Doing a block again takes about this many multiply-adds in double for each output, which is a chunk's worst case.
  constexpr double kRepairWork = 300;
  Signature signature = filter.signature("fft");
  signature.work_in_double = kRepairWork;
  return signature;
}

}  // namespace refocal
