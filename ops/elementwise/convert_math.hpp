#pragma once

#include <cmath>
#include <limits>

#include "engine/core/complex.hpp"

namespace refocal {

/// Whether a finite double becomes Inf as a Real, or a 64-bit integer becomes another number.
template <class Real, class Stored>
REFOCAL_HD bool is_lost_as(Stored value) {
  const auto result = static_cast<Real>(value);
  if constexpr (std::is_integral_v<Stored>) {
    // The largest integer rounds up to a power of two, which cannot be converted back.
    constexpr auto kBeyond = static_cast<Real>(std::numeric_limits<Stored>::max());
    return result >= kBeyond || static_cast<Stored>(result) != value;
  } else {
    return std::isinf(result) && std::isfinite(value);
  }
}

}  // namespace refocal
