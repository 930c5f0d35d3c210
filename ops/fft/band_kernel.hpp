#pragma once

#include "engine/backends/columns.hpp"
#include "ops/box_axis.hpp"
#include "ops/fft/band.hpp"
#include "ops/fft/carrier.hpp"

namespace refocal {

/// Fills a spectrum with scale * band.gain(|f - carrier|), where f is a bin's frequency vector in cycles per sample.
template <class Real>
struct BandKernel {
  Box box;
  Band band;
  /// If the carrier has no entries, it is 0.
  CarrierAxes axes{};
  const double* carrier = nullptr;
  /// Doubles the last axis's positive frequencies, and drops its negative ones.
  bool analytic = false;
  Real scale;
  Complex<Real>* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double z = distance(box[0].cycles_per_sample(row / box[1].count), axes.frequency_along(0, carrier));
    const double y = distance(box[1].cycles_per_sample(row % box[1].count), axes.frequency_along(1, carrier));
    const double centre = axes.frequency_along(2, carrier);
    for (const Index column : columns) {
      const double x = distance(box[2].cycles_per_sample(column), centre);
      Real gain = scale * band.gain<Real>(std::sqrt(z * z + y * y + x * x));
      if (analytic && x != 0 && x != -0.5) gain *= x > 0 ? 2 : 0;
      to[row * box[2].count + column] = {gain, 0};
    }
  }

 private:
  /// Returns frequency - centre, wrapped to [-1/2, 1/2].
  REFOCAL_HD static double distance(double frequency, double centre) {
    return frequency - centre - std::rint(frequency - centre);
  }
};

}  // namespace refocal
