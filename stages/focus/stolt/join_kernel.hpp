#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/complex.hpp"

namespace refocal::stolt {

/// Copies dense rows into longer ones.
template <class Real>
struct JoinKernel {
  const Complex<Real>* from;
  Index from_pitch;
  Complex<Real>* to;
  Index to_pitch;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    for (const Index i : columns) to[row * to_pitch + i] = from[row * from_pitch + i];
  }
};

}  // namespace refocal::stolt
