#pragma once

#include <atomic>

#include "engine/core/complex.hpp"
#include "engine/runtime/columns.hpp"

namespace refocal {

/// Sets a flag that other threads may be setting too.
REFOCAL_HD inline void raise_flag(int& flag) {
#ifdef __CUDA_ARCH__
  atomicOr(&flag, 1);
#else
  std::atomic_ref(flag).store(1, std::memory_order_relaxed);
#endif
}

/// A row for each (spectrum, plane), and a column for each bin. With one plane, it may work in place.
template <class Real>
struct GainKernel {
  const Complex<Real>* spectra;
  const Complex<Real>* gains;
  Complex<Real>* to;
  Index planes;
  Index bins;
  /// May be null. A transform spreads a NaN or Inf over all bins, so one bin tells.
  int* spoiled;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Complex<Real>* const spectrum = spectra + row / planes * bins;
    const Complex<Real>* const gain = gains + row % planes * bins;
    if (spoiled != nullptr && *columns.begin() == 0 && !is_finite(spectrum[0])) raise_flag(*spoiled);
    for (const Index bin : columns) to[row * bins + bin] = spectrum[bin] * gain[bin];
  }
};

}  // namespace refocal
