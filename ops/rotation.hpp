#pragma once

#include <cmath>
#include <numbers>

#include "engine/core/complex.hpp"

namespace refocal {

/// Returns exp(2 pi i cycles), for |cycles| up to 1/2.
template <class Real>
REFOCAL_HD Complex<Real> short_rotation(Real cycles) {
  Complex<Real> unit{};
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) {
    sincospif(2 * cycles, &unit.im, &unit.re);
  } else {
    sincospi(2 * cycles, &unit.im, &unit.re);
  }
#else
  const Real half = std::numbers::pi_v<Real> * cycles;
  if constexpr (sizeof(Real) == 4) {
    // This sums Taylor's series for half the angle and then doubles it, because calls to the library would stop loops
    // from vectorising.
    const float x = half * half;
    const float sine =
        half * (1 - x * (1.F / 6 - x * (1.F / 120 - x * (1.F / 5040 - x * (1.F / 362880 - x * (1.F / 39916800))))));
    const float cosine =
        1 -
        x * (0.5F - x * (1.F / 24 - x * (1.F / 720 - x * (1.F / 40320 - x * (1.F / 3628800 - x * (1.F / 479001600))))));
    unit = {(cosine - sine) * (cosine + sine), 2 * sine * cosine};
  } else {
    unit = {std::cos(2 * half), std::sin(2 * half)};
  }
#endif
  return unit;
}

/// Returns exp(2 pi i cycles). Whole cycles are removed in double, so that the rest fits any precision.
template <class Real>
REFOCAL_HD Complex<Real> rotation(double cycles) {
  return short_rotation(static_cast<Real>(cycles - std::rint(cycles)));
}

/// Returns exp(2 pi i cycles) faster, for inner loops. In single precision it is within 1e-6, on a GPU for |cycles| up
/// to 1.
template <class Real>
REFOCAL_HD Complex<Real> quick_rotation(Real cycles) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == 4) {
    const float angle = 2 * std::numbers::pi_v<float> * cycles;
    return {__cosf(angle), __sinf(angle)};
  }
#endif
  return short_rotation(cycles - std::rint(cycles));
}

}  // namespace refocal
