#pragma once

// A lower bound on the weights of a whole cell of outputs, which costs far less than a look at each. A block is cut
// into cells of n samples. With a = |sample| and b = |tap| over one of them, Cauchy and Schwarz give
//
//   sum(a b) >= sum(a) mean(b) - spread(a) spread(b),   where spread(a) = sqrt(sum((a - mean(a))^2)).
//
// For noise under a chirp that is about half of the true sum.

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/index.hpp"

namespace refocal {

/// A cell is a square of this side, or as many samples in a row where a block has one axis. Volumes have their own, in
/// volume_cells.hpp.
inline constexpr int kCellSide = 4;
inline constexpr int kCellSamples = kCellSide * kCellSide;
/// Larger blocks are not cut into cells.
inline constexpr int kMaxSamplesInCells = 16384;

/// The taps that fall on a cell of samples. They differ among the outputs of a cell, so these hold the worst of them.
struct alignas(16) CellProbe {
  /// From the outputs' cell to the samples', in the order of the block's cells.
  int offset;
  float mean;
  float spread;
};

/// The sizes of a cell's samples.
struct alignas(8) CellMoments {
  float sum;
  float spread;

  REFOCAL_HD static CellMoments from_sums(float sum, float squares, int samples = kCellSamples) {
    // Neither rounding nor underflow may make the spread too small.
    const auto count = static_cast<float>(samples);
    const float margin = 1 + 6.25e-7F * count;
    return {sum, std::sqrt(squares * margin + std::numeric_limits<float>::min() - sum * sum / count)};
  }

  /// It is zero if the squares have overflowed.
  template <class Taps>
  [[nodiscard]] REFOCAL_HD float min_weight(const Taps& taps) const {
    const float bound = sum * taps.mean - spread * taps.spread;
    return bound > 0 ? bound : 0;
  }
};

}  // namespace refocal
