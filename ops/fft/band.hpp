#pragma once

#include <algorithm>

#include "ops/rotation.hpp"

namespace refocal {

/// A pass band with raised-cosine edges. At a distance d inside the nearer edge,
///   gain = sin^2(pi/2 min(d / taper, 1))
/// and outside the band the gain is 0.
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
