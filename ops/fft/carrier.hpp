#pragma once

#include <array>

#include "engine/core/index.hpp"

namespace refocal {

/// Which of a box's axes each of a carrier's entries belongs to.
struct CarrierAxes {
  std::array<int, 3> of_entry;
  int count;

  /// The carrier's frequency in cycles per sample. It is 0 along an axis that has no entry.
  [[nodiscard]] REFOCAL_HD double frequency_along(int axis, const double* carrier) const {
    for (int entry = 0; entry < count; ++entry) {
      if (of_entry[entry] == axis) return carrier[entry];
    }
    return 0;
  }
};

}  // namespace refocal
