#pragma once

#include <algorithm>

#include "engine/runtime/columns.hpp"
#include "stages/common/box_axis.hpp"
#include "stages/common/rotation.hpp"

namespace refocal {

/// The transfer function over a chunk of a spectrum.
struct Transfer {
  struct Side {
    BoxAxis bins;
    /// The sine of a wave's angle to the axis of propagation, per bin: wavelength / (size * spacing).
    double sine_step = 0;

    [[nodiscard]] REFOCAL_HD double sine_squared(Index index) const {
      const double sine = bins.signed_bin(index) * sine_step;
      return sine * sine;
    }
  };

  Side y;
  Side x;
  /// In the medium.
  double wavelength = 0;
  bool band_limit = false;

  /// With the FFT's 1/N. The distance is in wavelengths.
  template <class Real>
  [[nodiscard]] REFOCAL_HD Complex<Real> gain(double distance, double along_y, double along_x) const {
    constexpr double kEvanescent = 1 - 1e-9;
    const double lateral = along_y + along_x;
    if (lateral >= kEvanescent) return {};
    if (band_limit) {
      // The phase is undersampled where a wave moves sideways by more than half of the frame.
      const double most = std::max(along_y * y.sine_step * y.sine_step, along_x * x.sine_step * x.sine_step);
      if (4 * distance * distance * most > 1 - lateral) return {};
    }
    // cos - 1 without its cancellation.
    const Complex<Real> turned = rotation<Real>(-distance * lateral / (std::sqrt(1 - lateral) + 1));
    return turned * (1 / static_cast<Real>(y.bins.size * x.bins.size));
  }
};

/// A row for each (distance, ky), and a column for each kx.
template <class Real>
struct TransferKernel {
  Transfer transfer;
  const double* distances = nullptr;
  Complex<Real>* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double distance = distances[row / transfer.y.bins.count] / transfer.wavelength;
    const double along_y = transfer.y.sine_squared(row % transfer.y.bins.count);
    for (const Index column : columns) {
      to[row * transfer.x.bins.count + column] =
          transfer.gain<Real>(distance, along_y, transfer.x.sine_squared(column));
    }
  }
};

}  // namespace refocal
