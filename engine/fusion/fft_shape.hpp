#pragma once

#include <optional>
#include <vector>

#include "engine/core/gpu_traits.hpp"
#include "engine/graph/term.hpp"

namespace refocal {

/// How a kernel's lines lie in its arrays.
enum class LineOrder : std::uint8_t {
  /// A line's samples are neighbours in memory, as a row's are.
  contiguous,
  /// Neighbours in memory belong to different lines, as in columns.
  interleaved,
  /// They are interleaved, but for an operand that is transposed.
  mixed,
};

/// How a block of kernels/line_fft.cuh does its transforms.
struct FftShape {
  /// There is a pass for each, and they do not grow.
  std::vector<Index> radices;
  Index lines = 1;
  Index threads_per_line = 1;
  /// The compiler leaves registers for this many blocks on a multiprocessor.
  Index resident_blocks = 1;
  Index shared_bytes = 0;

  /// Returns nothing if the size has a prime factor above 7, or if the lines are too long or too short for a block.
  static std::optional<FftShape> choose(const Term::Transform& transform, LineOrder order, const GpuTraits& gpu);
};

}  // namespace refocal
