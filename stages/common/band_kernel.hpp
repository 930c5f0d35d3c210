#pragma once

#include "engine/runtime/columns.hpp"
#include "stages/common/band.hpp"
#include "stages/common/box_axis.hpp"

namespace refocal {

/// Makes a band's gains over a spectrum, by each bin's distance from 0 in cycles a sample.
template <class Real>
struct BandKernel {
  Box box;
  Band band;
  /// Doubles the last axis's positive frequencies, and drops its negative ones.
  bool analytic = false;
  Real scale;
  Complex<Real>* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double z = box[0].cycles_a_sample(row / box[1].count);
    const double y = box[1].cycles_a_sample(row % box[1].count);
    for (const Index column : columns) {
      const double x = box[2].cycles_a_sample(column);
      Real gain = scale * band.gain<Real>(std::sqrt(z * z + y * y + x * x));
      if (analytic && x != 0 && x != -0.5) gain *= x > 0 ? 2 : 0;
      to[row * box[2].count + column] = {gain, 0};
    }
  }
};

}  // namespace refocal
