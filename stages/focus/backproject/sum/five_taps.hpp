#pragma once

#include <array>

#include "engine/core/index.hpp"

namespace refocal::backproject {

inline constexpr int kTaps = 5;
/// A table for five taps has at least this many samples in each 1 / bandwidth.
inline constexpr double kFiveTapOversampling = 1.45;

/// The weights of the samples -2 to 2 for a point at `fraction` - 1/2. They form a bell, like the Kaiser-Bessel window
/// of a non-uniform FFT, whose droop the table makes up for. The coefficients minimise the fourth power of the error
/// over the band and all fractions. That leaves 3e-4 rms, and 1.4e-3 at most.
template <class Real>
REFOCAL_HD std::array<Real, kTaps> five_taps(Real fraction) {
  const Real t = fraction - Real{0.5};
  const Real s = t * t;
  const auto in_s = [s](double a, double b) { return static_cast<Real>(a) + s * static_cast<Real>(b); };
  const Real outer_even = static_cast<Real>(0.02832988) + s * in_s(0.21618321, 0.00727608);
  const Real outer_odd = in_s(0.13258308, 0.12722643);
  const Real inner_even = static_cast<Real>(0.46909906) + s * in_s(0.15223917, -0.1425969);
  const Real inner_odd = in_s(0.73915146, -0.28936773);
  const Real middle = static_cast<Real>(1.00011985) + s * in_s(-0.73196534, 0.24656301);
  return {outer_even - t * outer_odd, inner_even - t * inner_odd, middle, inner_even + t * inner_odd,
          outer_even + t * outer_odd};
}

}  // namespace refocal::backproject
