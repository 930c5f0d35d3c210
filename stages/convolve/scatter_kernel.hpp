#pragma once

#include "engine/backends/cuda/kernel.hpp"
#include "stages/convolve/blocks.hpp"

namespace refocal::cuda {

inline constexpr int kScatterThreads = 128;
inline constexpr int kOutputsPerThread = 16;
inline constexpr int kOutputsPerPart = kScatterThreads * kOutputsPerThread;

/// One of a block's outputs, which are numbered in (z, y, x).
struct OutputPlace {
  int z = 0;
  int y = 0;
  int x = 0;

  REFOCAL_HD OutputPlace(Index number, const BlockGrid& grid) {
    x = static_cast<int>(take_digit(number, grid.x.step));
    y = static_cast<int>(take_digit(number, grid.y.step));
    z = static_cast<int>(number);
  }

  /// Adds their numbers without dividing.
  REFOCAL_HD void advance(const OutputPlace& by, const BlockGrid& grid) {
    const auto carry = [](int& digit, int more, Index radix) {
      digit += more;
      if (digit < static_cast<int>(radix)) return 0;
      digit -= static_cast<int>(radix);
      return 1;
    };
    z += by.z + carry(y, by.y + carry(x, by.x, grid.x.step), grid.y.step);
  }
};

/// Writes the outputs of transformed blocks, and verifies those that are uncertain.
template <class In, class Tap>
struct ScatterParts {  // NOLINT(*-member-init): OutputPlace has no default, so it is always given.
  static constexpr LaunchBounds kBounds{kScatterThreads, 8};
  BlockedChunk<In, Tap> blocked;
  const Product<In, Tap>* results;
  /// Each block's outputs are cut into so many parts.
  Index parts;
  /// The place of output number kScatterThreads.
  OutputPlace stride;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
