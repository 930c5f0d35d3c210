#pragma once

#include <optional>
#include <vector>

#include "engine/core/gpu_traits.hpp"
#include "engine/graph/term.hpp"

namespace refocal {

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
  /// Lines are interleaved if the transform is not along the fastest axis.
  static std::optional<FftShape> choose(const Term::Transform& transform, bool are_interleaved, const GpuTraits& gpu);
};

}  // namespace refocal
