#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/boundary.hpp"
#include "ops/rotation.hpp"

namespace refocal {

/// Takes (outer, samples, inner) to (outer, 2, inner). Over the first and the last W = `window` samples,
///   level = 2 / (W + 1) * sum over n of x[n] sin^2(pi (n + 1) / (W + 1))
template <class Real>
struct EndLevelKernel {
  Index samples;
  Index inner;
  Index window;
  const Complex<Real>* from;
  Complex<Real>* levels;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Complex<Real>* const first = from + (row / 2 * samples + row % 2 * (samples - window)) * inner;
    const Real cycles_per_sample = Real{0.5} / static_cast<Real>(window + 1);
    for (const Index column : columns) {
      // Differences from one sample keep a large offset out of the sum's rounding.
      const Complex<Real> base = first[column];
      Complex<Real> sum{};
      for (Index i = 1; i < window; ++i) {
        const Real sine = short_rotation(static_cast<Real>(i + 1) * cycles_per_sample).im;
        add_product(sum, first[i * inner + column] - base, sine * sine);
      }
      levels[row * inner + column] = base + sum * (4 * cycles_per_sample);
    }
  }
};

/// Takes (outer, samples, inner) to (outer, size, inner). Beyond the ends, with m the sample that the boundary gives n,
///   x[n] = level + (x[m] - level) exp(2 pi i carrier (n - m))
/// It has a row for each (outer, n), or for each outer if inner is 1.
template <class Real>
struct ExtendKernel {
  Index samples;
  Index size;
  Index inner;
  Boundary boundary;
  /// The carrier and the levels are both null if there is no carrier.
  const double* carrier;
  const Complex<Real>* levels;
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
    /// The end whose level applies: 0 for the start, 1 for the end, or kNowhere for none.
    Index end = kNowhere;
    Complex<Real> phasor;
  };

  [[nodiscard]] REFOCAL_HD Origin origin_of(Index place) const {
    const Index index = 2 * place < samples + size ? place : place - size;
    const Index sample = fold(index, samples, boundary);
    if (carrier == nullptr || place < samples) return {sample, kNowhere, {}};
    return {sample, index < 0 ? 0 : 1, rotation<Real>(*carrier * static_cast<double>(index - sample))};
  }

  [[nodiscard]] REFOCAL_HD Complex<Real> read(const Origin& origin, Index outer, Index column) const {
    if (origin.sample == kNowhere) return {};
    const Complex<Real> value = from[(outer * samples + origin.sample) * inner + column];
    if (origin.end == kNowhere) return value;
    const Complex<Real> level = levels[(outer * 2 + origin.end) * inner + column];
    return level + (value - level) * origin.phasor;
  }
};

}  // namespace refocal
