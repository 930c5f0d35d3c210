#pragma once

#include "engine/core/complex.hpp"

namespace refocal::cuda {

/// What the host needs to know of a BlockFft. A block has 2^line_bits lines of 2^size_bits samples.
class BlockFftShape {
 public:
  static constexpr int kPerThreadBits = 4;
  static constexpr int kHeld = 1 << kPerThreadBits;
  static constexpr int kMaxBits = 14;
  static constexpr int kMaxThreads = 1 << (kMaxBits - kPerThreadBits);
  using Value = Complex<float>;

  /// Lines have at least 32 samples, and if fewer than 256 there are at least 16.
  REFOCAL_HD constexpr BlockFftShape(int size_bits, int line_bits) : size_bits_(size_bits), line_bits_(line_bits) {}

  [[nodiscard]] REFOCAL_HD constexpr int size() const { return 1 << size_bits_; }
  [[nodiscard]] REFOCAL_HD constexpr int lines() const { return 1 << line_bits_; }
  /// The distance between the samples that a thread holds.
  [[nodiscard]] REFOCAL_HD constexpr int gap() const { return size() >> kPerThreadBits; }
  [[nodiscard]] REFOCAL_HD constexpr int threads() const { return gap() << line_bits_; }
  [[nodiscard]] REFOCAL_HD constexpr int shared_bytes() const { return threads() * (kHeld + 1) * int{sizeof(Value)}; }

 protected:
  int size_bits_;
  int line_bits_;
};

}  // namespace refocal::cuda
