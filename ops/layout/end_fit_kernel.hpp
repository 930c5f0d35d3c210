#pragma once

#include <algorithm>

#include "engine/backends/columns.hpp"
#include "ops/layout/extended_carrier.hpp"
#include "ops/rotation.hpp"

namespace refocal {

/// What lies at the end of a line beside the carrier: an offset, and the sideband at the opposite frequency.
template <class Real>
struct EndFit {
  Complex<Real> level;
  Complex<Real> twin;
};

/// Takes (outer, samples, inner) to (outer, 2, inner). With u[n] = exp(2 pi i carrier (n - end)), it fits
///   x[n] = level + signal u[n] + twin conj(u[n])
/// to the W samples at each end by least squares. The k-th from the end has the weight cos^2(pi (k + 1/2) / (2 W)).
template <class Real>
struct EndFitKernel {
  Index samples = 0;
  Index inner = 0;
  ExtendedCarrier carrier;
  /// All of the carrier's entries, in cycles per sample.
  const double* frequencies = nullptr;
  const Complex<Real>* from = nullptr;
  EndFit<Real>* fits = nullptr;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index window = window_samples();
    const Index inwards = row % 2 == 0 ? 1 : -1;
    const Complex<Real>* const ends = from + (row / 2 * samples + row % 2 * (samples - 1)) * inner;
    for (const Index column : columns)
      fits[row * inner + column] = window > 0 ? fit(ends + column, inwards, window) : EndFit<Real>{};
  }

 private:
  using Wide = Complex<double>;

  REFOCAL_HD static Wide conjugate(Wide value) { return {value.re, -value.im}; }
  REFOCAL_HD static Wide widened(Complex<Real> value) { return {value.re, value.im}; }
  REFOCAL_HD static Complex<Real> rounded(Wide value) {
    return {static_cast<Real>(value.re), static_cast<Real>(value.im)};
  }

  /// How far a frequency lies from the nearer of 0 and its own opposite, as the samples alias them.
  REFOCAL_HD static double separation(double frequency) {
    const double cycles = std::abs(frequency - std::rint(frequency));
    return std::min(cycles, 1 - 2 * cycles);
  }

  /// It is 0 if another axis parts the three waves better, and by more than the radius. The band then drops the level
  /// and the twin however they go on along this one, where a fit would take some of the envelope for them.
  [[nodiscard]] REFOCAL_HD Index window_samples() const {
    const double own = separation(frequencies[carrier.entry]);
    for (int entry = 0; entry < carrier.entries; ++entry) {
      if (separation(frequencies[entry]) > std::max(own, carrier.radius)) return 0;
    }
    // A few beats tell the waves apart. Beyond 4 / radius, the samples say nothing of the envelope at the end.
    const double window = std::min(2.5 / std::max(own, 1e-30), 4 / carrier.radius);
    return static_cast<Index>(std::min(std::ceil(window), static_cast<double>(samples)));
  }

  [[nodiscard]] REFOCAL_HD EndFit<Real> fit(const Complex<Real>* end, Index inwards, Index window) const {
    const double per_window = 1 / static_cast<double>(window);
    const Wide carrier_step = rotation<double>(frequencies[carrier.entry] * static_cast<double>(inwards));
    const Wide weight_step = rotation<double>(per_window / 2);
    Wide u{1, 0};
    Wide weight_phasor = rotation<double>(per_window / 4);
    // These are weighted means. Differences from one sample keep a large offset out of their rounding.
    const Wide base = widened(*end);
    Wide mean_u{};
    Wide mean_uu{};
    Wide mean_x{};
    Wide with_signal{};
    Wide with_twin{};
    for (Index k = 0; k < window; ++k) {
      const double weight = (1 + weight_phasor.re) * per_window;
      const Wide x = (widened(end[k * inwards * inner]) - base) * weight;
      add_product(mean_u, u, weight);
      add_product(mean_uu, u * u, weight);
      mean_x = mean_x + x;
      add_product(with_signal, x, conjugate(u));
      add_product(with_twin, x, u);
      u = u * carrier_step;
      weight_phasor = weight_phasor * weight_step;
    }

    // Taking the means off leaves two normal equations. Where the window cannot tell the waves apart, the ridges
    // prefer the level to the signal, and that to the twin. The level has none, so an offset goes into it whole.
    constexpr double kSignalRidge = 1e-3;
    constexpr double kTwinRidge = 1e-2;
    with_signal = with_signal - mean_x * conjugate(mean_u);
    with_twin = with_twin - mean_x * mean_u;
    const double variance = 1 - (mean_u * conjugate(mean_u)).re;
    const Wide overlap = mean_uu - mean_u * mean_u;
    const double scale = 1 / ((variance + kSignalRidge) * (variance + kTwinRidge) - (overlap * conjugate(overlap)).re);
    const Wide signal = (with_signal * (variance + kTwinRidge) - conjugate(overlap) * with_twin) * scale;
    const Wide twin = (with_twin * (variance + kSignalRidge) - overlap * with_signal) * scale;
    return {rounded(base + (mean_x - signal * mean_u - twin * conjugate(mean_u))), rounded(twin)};
  }
};

}  // namespace refocal
