#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/complex.hpp"
#include "ops/count.hpp"

namespace refocal {

/// Computes to[s, p, k] = spectra[s, k] * gains[p, k], with a row for each (s, p). With one plane it may work in place.
template <class Real>
struct GainKernel {
  const Complex<Real>* spectra;
  const Complex<Real>* gains;
  Complex<Real>* to;
  Index planes;
  Index bins;
  /// Counts spectra with a NaN or Inf, unless it is null. A transform spreads those over all bins, so one bin tells.
  Count* non_finite;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Complex<Real>* const spectrum = spectra + row / planes * bins;
    const Complex<Real>* const gain = gains + row % planes * bins;
    if (non_finite != nullptr && *columns.begin() == 0 && !is_finite(spectrum[0])) add_atomically(*non_finite, 1);
    columns.fill(to + row * bins, [&](Index bin) { return spectrum[bin] * gain[bin]; });
  }
};

}  // namespace refocal
