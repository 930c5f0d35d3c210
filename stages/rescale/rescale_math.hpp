#pragma once

#include <algorithm>

#include "engine/core/complex.hpp"

namespace refocal {

/// The level that is rescaled is a value's magnitude, or a real value itself on a linear scale.
template <class T>
REFOCAL_HD RealOf<T> level_of(T value, bool by_magnitude) {
  if constexpr (!kIsComplex<T>) {
    if (!by_magnitude) return value;
  }
  return amplitude_of(value);
}

template <class Real>
struct Rescaling {
  /// On a scale in decibels, this is 20 over the range that is shown below the highest level. It is else 0.
  Real per_decade = 0;
  /// What the range's low end becomes, and how much more its high end.
  Real black = 0;
  Real contrast = 1;

  /// Computes black + contrast clamp(s, 0, 1), where
  ///   s = (level - low) / (high - low)           on a linear scale
  ///   s = 1 + per_decade log10(level / high)     in decibels
  template <class T>
  [[nodiscard]] REFOCAL_HD Real apply(T value, Real low, Real high, bool in_decibels) const {
    const Real level = level_of(value, in_decibels);
    // The values are halved, so that no difference overflows.
    const Real span = high / 2 - low / 2;
    Real share = 0;
    if (in_decibels) {
      if (high > 0) share = 1 + per_decade * std::log10(level / high);
    } else if (span > 0) {
      share = (level / 2 - low / 2) / span;
    }
    share = std::isnan(level) ? level : std::min(std::max(share, Real{0}), Real{1});
    return black + share * contrast;
  }
};

}  // namespace refocal
