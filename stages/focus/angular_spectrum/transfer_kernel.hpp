#pragma once

#include <algorithm>

#include "ops/rotation.hpp"
#include "stages/focus/angular_spectrum/gain_planes.hpp"

namespace refocal {

/// Computes the angular-spectrum transfer function of periodic frames. For a wave at the angle a to the axis, with
/// sin(a) = wavelength |(fy, fx)|,
///   H = exp(2 pi i distance (cos(a) - 1)) / N
/// and H = 0 for an evanescent wave. The distance is in wavelengths, and N is the size of the FFT.
template <class Real>
struct TransferKernel {
  GainPlanes planes;
  /// What one bin adds to the sine of the angle, which is wavelength / (size * spacing).
  double y_step = 0;
  double x_step = 0;
  bool band_limit = false;
  Complex<Real>* to;

  [[nodiscard]] REFOCAL_HD Complex<Real> gain(double distance, double along_y, double along_x) const {
    constexpr double kEvanescent = 1 - 1e-9;
    const double lateral = along_y * along_y + along_x * along_x;
    if (lateral >= kEvanescent) return {};
    if (band_limit) {
      // The phase is undersampled where a wave moves sideways by more than half of the frame.
      const double steepest = std::max(along_y * along_y * y_step * y_step, along_x * along_x * x_step * x_step);
      if (4 * distance * distance * steepest > 1 - lateral) return {};
    }
    // cos - 1 is computed as -sin^2 / (cos + 1), which avoids cancellation.
    const Complex<Real> phasor = rotation<Real>(-distance * lateral / (std::sqrt(1 - lateral) + 1));
    return phasor * (1 / static_cast<Real>(planes.y.size * planes.x.size));
  }

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double distance = planes.distance(row);
    const double along_y = planes.y.signed_bin(planes.y_index(row)) * y_step;
    Complex<Real>* const line = to + planes.offset(row);
    for (const Index column : columns) line[column] = gain(distance, along_y, planes.x.signed_bin(column) * x_step);
    planes.mirror(to, row, columns);
  }
};

}  // namespace refocal
