#pragma once

#include "stages/convolve/blocks.hpp"
#include "stages/convolve/filter.hpp"

namespace refocal {

/// The cells of a filter of three axes, with no memory yet. There are none in double precision, where few outputs are
/// uncertain, or for a kernel so small that a few probes do.
std::optional<VolumeCells> volume_cells_of(const Filter& filter);

/// What overlap-save keeps of a filter on one device, for one size of block.
class BlockConstants {
 public:
  /// Which of the kernel's bins the transforms need, and in what order. With none, the device computes them for blocks
  /// of any size, and `block` serves only to sample the kernel's spectrum.
  enum class Bins : std::uint8_t { as_fft_layout, all_transposed, none };

  BlockConstants(const Filter& filter, const Shape& block, Bins bins, Device& device);

  /// The device bytes that it takes, with so many bins.
  static Index bytes(const Filter& filter, Index bins);

  /// `records` has room for one more than the blocks.
  [[nodiscard]] BlocksCall call(const Launch& launch, const BlockGrid& grid, BlockRecord* records) const;

  /// The kernel's spectrum, with the inverse transform's 1/N in it.
  [[nodiscard]] const Buffer& gains() const { return gains_; }
  /// These are on the device, and there are none unless the filter has volume cells.
  [[nodiscard]] std::span<const VolumeProbe> volume_probes() const {
    return {volume_probes_.as<VolumeProbe>(), volume_probes_.bytes() / sizeof(VolumeProbe)};
  }

 private:
  void measure_kernel(const std::vector<Number>& spectrum);
  [[nodiscard]] RoundingModel<double> rounding_for(const BlockGrid& grid) const;

  const Filter& filter_;
  Buffer taps_;
  Buffer gains_;
  Buffer probes_;
  int probe_count_ = 0;
  Buffer cell_probes_;
  std::size_t cell_probe_count_ = 0;
  Buffer volume_probes_;
  Bins bins_;
  /// The sum of |tap|.
  double tap_sum_ = 0;
  ScaledRoundingModel scaled_rounding_;
};

}  // namespace refocal
