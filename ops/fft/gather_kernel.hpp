#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/boundary.hpp"
#include "engine/core/complex.hpp"
#include "ops/count.hpp"

namespace refocal {

/// Each line's sample k is gains[k] times its source's sample sources[k], or 0 if that is kNowhere.
template <class From>
struct LineGatherKernel {
  using Real = RealOf<From>;

  const Index* sources;
  const Complex<Real>* gains;
  const From* from;
  Index from_pitch;
  Complex<Real>* to;
  Index to_pitch;
  /// May be null.
  Count* non_finite;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const From* const line = from + row * from_pitch;
    bool finite = true;
    for (const Index k : columns) {
      Complex<Real> gathered{};
      if (sources[k] != kNowhere) {
        gathered = gains[k] * line[sources[k]];
        finite = finite && is_finite(gathered);
      }
      to[row * to_pitch + k] = gathered;
    }
    if (!finite && non_finite != nullptr) add_atomically(*non_finite, 1);
  }
};

}  // namespace refocal
