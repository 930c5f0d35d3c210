#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/boundary.hpp"
#include "ops/layout/end_fit_kernel.hpp"
#include "ops/rotation.hpp"

namespace refocal {

/// Takes (outer, samples, inner) to (outer, size, inner). Beyond an end, with m the sample that the boundary gives n,
///   x[n] = rest[n] + (x[m] - rest[m]) exp(2 pi i carrier (n - m))
///   rest[n] = level + twin exp(-2 pi i carrier (n - end))
/// It has a row for each (outer, n), or for each outer if inner is 1.
template <class Real>
struct ExtendKernel {
  Index samples;
  Index size;
  Index inner;
  Boundary boundary;
  /// The carrier and the fits are both null if there is no carrier.
  const double* carrier;
  const EndFit<Real>* fits;
  const Complex<Real>* from;
  Complex<Real>* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    if (inner == 1) {
      for (const Index place : columns) to[row * size + place] = read(origin_of(place), row, 0);
      return;
    }
    const Origin origin = origin_of(row % size);
    const Index outer = row / size;
    for (const Index column : columns) to[row * inner + column] = read(origin, outer, column);
  }

 private:
  struct Origin {
    Index sample = kNowhere;
    /// The end whose fit applies: 0 for the start, 1 for the end, or kNowhere for none.
    Index end = kNowhere;
    /// The factors of x[m] - level, and of the twin.
    Complex<Real> phasor;
    Complex<Real> of_twin;
  };

  [[nodiscard]] REFOCAL_HD Origin origin_of(Index place) const {
    const Index index = 2 * place < samples + size ? place : place - size;
    const Index sample = fold(index, samples, boundary);
    if (carrier == nullptr || place < samples) return {sample, kNowhere, {}, {}};
    const Index edge = index < 0 ? 0 : samples - 1;
    const Complex<Real> outside = rotation<Real>(*carrier * static_cast<double>(edge - index));
    const Complex<Real> inside = rotation<Real>(*carrier * static_cast<double>(edge - sample));
    const Complex<Real> phasor = inside * Complex<Real>{outside.re, -outside.im};
    return {sample, index < 0 ? 0 : 1, phasor, outside - inside * phasor};
  }

  [[nodiscard]] REFOCAL_HD Complex<Real> read(const Origin& origin, Index outer, Index column) const {
    if (origin.sample == kNowhere) return {};
    const Complex<Real> value = from[(outer * samples + origin.sample) * inner + column];
    if (origin.end == kNowhere) return value;
    const EndFit<Real> fit = fits[(outer * 2 + origin.end) * inner + column];
    return fit.level + (value - fit.level) * origin.phasor + fit.twin * origin.of_twin;
  }
};

}  // namespace refocal
