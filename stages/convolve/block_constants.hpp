#pragma once

#include "stages/convolve/blocks.hpp"
#include "stages/convolve/filter.hpp"

namespace refocal {

/// What overlap-save keeps of a filter on one device, for one size of block.
class BlockConstants {
 public:
  /// Which of the kernel's bins the transforms need, and in what order.
  enum class Bins : std::uint8_t { as_fft_layout, all_transposed };

  BlockConstants(const Filter& filter, const Shape& block, Bins bins, Device& device);

  /// The device bytes that it takes, with so many bins.
  static Index bytes(const Filter& filter, Index bins);

  /// `records` has room for one more than the blocks.
  [[nodiscard]] BlocksCall call(const Launch& launch, const BlockGrid& grid, BlockRecord* records) const;

  /// The kernel's spectrum, with the inverse transform's 1/N in it.
  [[nodiscard]] const Buffer& gains() const { return gains_; }

 private:
  void model_rounding(const std::vector<Number>& spectrum);

  const Filter& filter_;
  Buffer taps_;
  Buffer gains_;
  Buffer probes_;
  int probe_count_ = 0;
  Buffer cell_probes_;
  std::size_t cell_probe_count_ = 0;
  RoundingModel<double> rounding_;
  ScaledRoundingModel scaled_rounding_;
};

}  // namespace refocal
