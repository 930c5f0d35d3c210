#pragma once

#include <array>

#include "engine/core/index.hpp"

namespace refocal::backproject {

/// A table for four taps has at least this many samples in each 1 / bandwidth.
inline constexpr double kFourTapOversampling = 1.95;

/// The weights of the samples -1, 0, 1 and 2 for a point at `fraction`. They form a bell, like the Kaiser-Bessel window
/// of a non-uniform FFT, whose droop the table makes up for. The coefficients minimise the fourth power of the error
/// over the band and all fractions. That leaves 3e-4 rms, and 7e-4 at most.
template <class Real>
REFOCAL_HD std::array<Real, 4> four_taps(Real fraction) {
  const Real t = fraction - Real{0.5};
  const Real s = t * t;
  const auto number = [](double value) { return static_cast<Real>(value); };
  const Real outer_even = number(0.07091202) + s * (number(0.43608051) - s * number(0.08885183));
  const Real outer_odd = number(0.29890269) + s * number(0.19596772);
  const Real inner_even = number(0.77804584) + s * (s * number(0.06275437) - number(0.4312234));
  const Real inner_odd = number(0.81212724) - s * number(0.64095769);
  return {outer_even - t * outer_odd, inner_even - t * inner_odd, inner_even + t * inner_odd,
          outer_even + t * outer_odd};
}

}  // namespace refocal::backproject
