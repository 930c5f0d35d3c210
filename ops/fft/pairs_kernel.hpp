#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/boundary.hpp"
#include "engine/core/complex.hpp"

namespace refocal {

/// Computes to[k] = m + weights[k] (from[k] - m), where m = conj(from[pairs - k]). A spectrum of pairs has no bin
/// `pairs`, and wraps round there. Bins past that one are 0.
template <class Real>
struct PairBinsKernel {
  Index pairs = 0;
  const Complex<Real>* weights;
  const Complex<Real>* from;
  Index from_length = 0;
  Complex<Real>* to;
  Index to_length = 0;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const auto bin = [&](Index k) { return from[row * from_length + (k == from_length ? 0 : k)]; };
    columns.fill(to + row * to_length, [&](Index k) {
      if (k > pairs) return Complex<Real>{};
      const Complex<Real> mirrored{bin(pairs - k).re, -bin(pairs - k).im};
      return mirrored + weights[k] * (bin(k) - mirrored);
    });
  }
};

}  // namespace refocal
