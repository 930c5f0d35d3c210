#pragma once

// The kernels for lines of 2^kBits samples, which stay in registers.

#include <algorithm>

#include "engine/backends/cuda/kernel.hpp"
#include "ops/fft/block_fft_shape.hpp"
#include "ops/fft/fused_fft.hpp"

namespace refocal::cuda {

/// Each block gathers and transforms one line.
template <int kBits, bool kFilters>
struct TransformRows {
  static constexpr LaunchBounds kBounds{BlockFftShape::kMaxThreads};
  FusedRows call;
  REFOCAL_ON_GPU void operator()() const;
};

/// Transforms real lines of twice as many samples forward.
template <int kBits>
struct TransformRealRows {
  static constexpr LaunchBounds kBounds{BlockFftShape::kMaxThreads};
  FusedRows call;
  REFOCAL_ON_GPU void operator()() const;
};

/// Two blocks of 512 threads share a multiprocessor, and four columns make a sector of the device's memory.
constexpr int best_line_bits(int size_bits) { return std::max(13 - size_bits, 2); }

/// Each block takes 2^kLineBits neighbouring columns.
template <int kBits, int kLineBits = best_line_bits(kBits)>
struct TransformColumns {
  static constexpr LaunchBounds kBounds{BlockFftShape::kMaxThreads};
  static constexpr BlockFftShape kShape{kBits, kLineBits};
  FusedColumns call;
  unsigned blocks_across;
  REFOCAL_ON_GPU void operator()() const;
};

template <int kBits>
struct FilterColumns {
  static constexpr LaunchBounds kBounds{BlockFftShape::kMaxThreads};
  static constexpr BlockFftShape kShape{kBits, best_line_bits(kBits)};
  FilteredColumns call;
  unsigned blocks_across;
  REFOCAL_ON_GPU void operator()() const;
};

/// Takes columns of any size, and only as many as fit in any GPU's shared memory.
struct FilterNarrowColumns {
  static constexpr int kBlockBits = 12;
  static constexpr LaunchBounds kBounds{BlockFftShape(kBlockBits, 0).threads()};
  FilteredColumns call;
  unsigned blocks_across;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
