#pragma once

#include <cmath>
#include <numbers>

#include "engine/core/complex.hpp"
#include "engine/runtime/columns.hpp"

namespace refocal {

/// A chunk's part of one axis of a spectrum.
struct FrequencyAxis {
  Index first;
  Index count;
  Index size;
  /// The sine of a wave's angle to the axis of propagation, per bin: wavelength / (size * spacing).
  double sine_step;

  [[nodiscard]] REFOCAL_HD double sine_squared(Index index) const {
    const Index bin = first + index;
    const double sine = static_cast<double>(2 * bin < size ? bin : bin - size) * sine_step;
    return sine * sine;
  }
};

/// A row for each (distance, ky), and a column for each kx.
template <class Real>
struct TransferKernel {
  FrequencyAxis y;
  FrequencyAxis x;
  /// In wavelengths.
  const double* distances;
  Real scale;
  Complex<Real>* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    constexpr double kEvanescent = 1 - 1e-9;
    const double distance = distances[row / y.count];
    const double along_y = y.sine_squared(row % y.count);
    for (const Index column : columns) {
      const double lateral = along_y + x.sine_squared(column);
      Complex<Real> gain{};
      if (lateral < kEvanescent) {
        // cos - 1 without its cancellation. Whole turns go in double, so that what is left fits any precision.
        const double turns = -distance * lateral / (std::sqrt(1 - lateral) + 1);
        const auto phase = static_cast<Real>(2 * std::numbers::pi * (turns - std::rint(turns)));
        gain = {scale * std::cos(phase), scale * std::sin(phase)};
      }
      to[row * x.count + column] = gain;
    }
  }
};

}  // namespace refocal
