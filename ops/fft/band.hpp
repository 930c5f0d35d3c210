#pragma once

#include <algorithm>

#include "ops/rotation.hpp"

namespace refocal {

/// A pass band whose gain rises as a squared sine over `taper` from either edge.
struct Band {
  double low = 0;
  double high = 0;
  double taper = 0;

  [[nodiscard]] REFOCAL_HD double width() const { return high - low; }

  template <class Real>
  [[nodiscard]] REFOCAL_HD Real gain(double frequency) const {
    const double inside = std::min(frequency - low, high - frequency);
    if (taper == 0) return inside >= -1e-9 * width() ? 1 : 0;
    if (inside >= taper) return 1;
    const Real sine = short_rotation(static_cast<Real>(std::max(inside, 0.0)) / static_cast<Real>(4 * taper)).im;
    return sine * sine;
  }
};

}  // namespace refocal
