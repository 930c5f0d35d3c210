#pragma once

#include <limits>

#include "engine/backends/columns.hpp"
#include "ops/box_axis.hpp"
#include "ops/count.hpp"
#include "ops/fft/carrier.hpp"
#include "ops/rotation.hpp"

namespace refocal {

/// Computes exp(-2 pi i carrier . n) at each position n, which is the wave that shifts the carrier to frequency 0.
template <class Real>
struct WaveKernel {
  Box box;
  CarrierAxes axes{};
  /// The carrier's frequencies are in cycles per sample.
  const double* carrier = nullptr;
  Complex<Real>* to;

  [[nodiscard]] REFOCAL_HD double phase(int axis, Index index) const {
    return axes.frequency_along(axis, carrier) * static_cast<double>(box[axis].first + index);
  }

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double of_row = phase(0, row / box[1].count) + phase(1, row % box[1].count);
    for (const Index column : columns) to[row * box[2].count + column] = rotation<Real>(-of_row - phase(2, column));
  }
};

/// Multiplies by sin^2(pi (n + 1/2) / N) along each axis of N samples.
template <class Real>
struct HannKernel {
  Box box;
  const Complex<Real>* from;
  Complex<Real>* to;

  [[nodiscard]] REFOCAL_HD Real weight(int axis, Index index) const {
    const double place = (static_cast<double>(box[axis].first + index) + 0.5) / static_cast<double>(box[axis].size);
    const Real sine = short_rotation(static_cast<Real>(place / 2)).im;
    return sine * sine;
  }

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Real of_row = weight(0, row / box[1].count) * weight(1, row % box[1].count);
    const Index first = row * box[2].count;
    for (const Index column : columns) to[first + column] = from[first + column] * (of_row * weight(2, column));
  }
};

/// Finds the strongest bin in each line of a spectrum. Only bins outside `radius` count, and of two opposite bins only
/// the one whose first nonzero frequency is positive. The peaks, as (magnitude, bin), are the lines of the next round,
/// and the last round gives the carrier.
template <class Real>
struct PeakReduction {
  struct Total {
    double magnitude;
    Index bin;
  };

  Box box;
  CarrierAxes axes{};
  double radius = 0;
  Index length = 0;
  /// A round reads `earlier` in place of `spectrum`, and writes `peaks` in place of `carrier`, unless they are null.
  const Complex<Real>* spectrum;
  const Complex<double>* earlier = nullptr;
  Complex<double>* peaks = nullptr;
  double* carrier = nullptr;
  Count* misses = nullptr;

  [[nodiscard]] REFOCAL_HD double frequency(Index bin, int axis) const {
    for (int later = 2; later > axis; --later) bin /= box[later].size;
    const double cycles = BoxAxis{.size = box[axis].size}.cycles_per_sample(bin % box[axis].size);
    return cycles == -0.5 ? 0.5 : cycles;
  }

  [[nodiscard]] REFOCAL_HD Total start() const { return {-1, 0}; }

  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const {
    return b.magnitude > a.magnitude || (b.magnitude == a.magnitude && b.bin < a.bin) ? b : a;
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index line) const {
    const Index first_bin =
        ((box[0].first + line / box[1].count) * box[1].size + box[1].first + line % box[1].count) * length;
    return [this, first_bin, first = line * length](Index i) {
      if (earlier != nullptr) return Total{earlier[first + i].re, static_cast<Index>(earlier[first + i].im)};
      const Index bin = first_bin + i;
      double squared = 0;
      double side = 0;
      for (int entry = 0; entry < axes.count; ++entry) {
        const double cycles = frequency(bin, axes.of_entry[entry]);
        squared += cycles * cycles;
        if (side == 0) side = cycles;
      }
      const bool counts = side > 0 && squared > radius * radius && is_finite(spectrum[first + i]);
      return counts ? Total{magnitude_of(spectrum[first + i]), bin} : start();
    };
  }

  REFOCAL_HD void finish(Index line, Total peak) const {
    if (peaks != nullptr) {
      peaks[line] = {peak.magnitude, static_cast<double>(peak.bin)};
      return;
    }
    if (peak.magnitude <= 0) add_atomically(*misses, 1);
    for (int entry = 0; entry < axes.count; ++entry) carrier[entry] = frequency(peak.bin, axes.of_entry[entry]);
  }
};

}  // namespace refocal
