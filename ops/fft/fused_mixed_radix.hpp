#pragma once

// The kernels for lines whose size is a multiple of 16, which stay in shared memory.

#include <array>

#include "engine/backends/cuda/kernel.hpp"
#include "ops/fft/fused_fft.hpp"

namespace refocal::cuda {

inline constexpr int kFftThreads = 256;
inline constexpr int kFirstRadix = 16;

struct MixedRadixPlan {
  /// A block has 2^line_bits lines, and kFirstRadix lanes for each.
  int line_bits = 0;
  /// The length of the short transforms.
  int length = 0;
  /// The stride between a lane's successive samples.
  int pitch = 0;
  int passes = 0;
  std::array<int, 8> radices{};

  [[nodiscard]] REFOCAL_HD int lines() const { return 1 << line_bits; }
  [[nodiscard]] int shared_bytes() const { return length * (pitch * int{sizeof(Complex<float>)} + int{sizeof(int)}); }
};

struct MixedRadixRows {
  static constexpr LaunchBounds kBounds{kFftThreads, 3};
  FusedRows call{};
  MixedRadixPlan plan;
  REFOCAL_ON_GPU void operator()() const;
};

struct MixedRadixColumns {
  static constexpr LaunchBounds kBounds{kFftThreads, 3};
  FusedColumns call{};
  MixedRadixPlan plan;
  unsigned blocks_across = 0;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
