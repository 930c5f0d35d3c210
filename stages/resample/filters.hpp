#pragma once

// The weights of resampling. Both filters are a sinc under Kaiser's window.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "engine/backends/columns.hpp"

namespace refocal {

/// A position has this many samples on each side. With kInterpolationBeta, a tone below 0.8 of the Nyquist frequency is
/// then interpolated to 1.5e-3 of its amplitude.
inline constexpr int kInterpolationReach = 10;
inline constexpr int kInterpolationTaps = 2 * kInterpolationReach;
inline constexpr double kInterpolationBeta = 6.25;

/// A sample at the distance d from a position has the weight sinc(d) * I0(beta * sqrt(1 - (d / reach)^2)). Those are
/// scaled to sum to 1, so that an offset stays flat. The kernel has a row of one column for each position.
template <class Real>
struct InterpolationWeightsKernel {
  const double* positions;
  Real* weights;

  REFOCAL_HD void operator()(Index j, Columns /*columns*/) const {
    const double floor = std::floor(positions[j]);
    const auto fraction = static_cast<Real>(positions[j] - floor);
    const auto rest = static_cast<Real>(floor + 1 - positions[j]);
    std::array<Real, kInterpolationTaps> taps{};
    for (int k = 0; k < kInterpolationTaps; ++k) taps[k] = unscaled(k - (kInterpolationReach - 1), fraction, rest);
    Real sum = 0;
    for (const Real tap : taps) sum += tap;
    for (int k = 0; k < kInterpolationTaps; ++k) weights[j * kInterpolationTaps + k] = taps[k] / sum;
  }

  /// All taps share the sinc's sine but for its sign. In its place stands fraction * rest, which also vanishes at the
  /// samples, and cancels the two divisors that do.
  REFOCAL_HD static Real unscaled(int sample, Real fraction, Real rest) {
    const Real distance = static_cast<Real>(sample) - fraction;
    const Real sine = sample % 2 == 0 ? -fraction * rest : fraction * rest;
    const Real sinc = sample == 0 ? rest : sample == 1 ? fraction : sine / distance;
    // Horner's rule sums I0(z) = sum over n of (z^2 / 4)^n / n!^2.
    constexpr int kTerms = 16;
    const Real quarter_square = static_cast<Real>(kInterpolationBeta * kInterpolationBeta / 4) *
                                (1 - distance * distance / (kInterpolationReach * kInterpolationReach));
    Real bell = 1;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int n = kTerms; n > 0; --n) bell = 1 + bell * quarter_square * (1 / static_cast<Real>(n * n));
    return sinc * bell;
  }
};

/// The filter reaches this many samples of the slower rate on each side, as SciPy's does.
inline constexpr int kPolyphaseReach = 10;

/// The filter of scipy.signal.resample_poly, as `up` rows of weights. Row r is for the outputs that lie r / up after a
/// sample.
struct PolyphaseFilter {
  Index up = 1;
  Index down = 1;

  /// From the sample at or before an output to its first tap.
  [[nodiscard]] Index offset() const { return -(half_width() / up); }
  [[nodiscard]] Index taps() const { return ceil_div(half_width(), up) - offset() + 1; }
  [[nodiscard]] std::vector<double> weights() const;

 private:
  /// This is counted at `up` times the input's rate.
  [[nodiscard]] Index half_width() const { return kPolyphaseReach * std::max(up, down); }
};

}  // namespace refocal
