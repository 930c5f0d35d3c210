#pragma once

#include <array>

#include "engine/core/index.hpp"

namespace refocal {

/// A chunk's part of an axis, for kernels that need to know where they are.
struct BoxAxis {
  Index first = 0;
  Index count = 1;
  /// The length of the whole axis.
  Index size = 1;

  /// A spectrum's frequency at this index, in bins and in the order of fftfreq.
  [[nodiscard]] REFOCAL_HD double signed_bin(Index index) const {
    const Index bin = first + index;
    return static_cast<double>(2 * bin < size ? bin : bin - size);
  }

  [[nodiscard]] REFOCAL_HD double cycles_per_sample(Index index) const {
    return signed_bin(index) / static_cast<double>(size);
  }
};

/// A chunk's last three axes. If it has fewer, the first ones have length 1. Row kernels run along the last.
using Box = std::array<BoxAxis, 3>;

}  // namespace refocal
