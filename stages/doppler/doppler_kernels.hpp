#pragma once

#include <algorithm>
#include <limits>

#include "engine/backends/columns.hpp"
#include "ops/in_precision.hpp"
#include "ops/reduce/reduction.hpp"

namespace refocal::doppler {

/// Computes R = sum over n of x[n + lag] conj(x[n]) / divisor for each pixel of a chunk (batch, frames, pixels). It is
/// in double, where no product of singles overflows or vanishes. A real Total keeps the real part, which is all of it
/// at lag 0.
template <class T, class Sum>
struct LagReduction {
  using Total = Sum;

  Index frames;
  Index pixels;
  Index lag;
  double divisor;
  const T* samples;
  Total* to;

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return a + b; }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    return [first = samples + group / pixels * frames * pixels + group % pixels, pitch = pixels, ahead = lag](Index n) {
      const InDouble<T> product =
          in_precision<double>(first[(n + ahead) * pitch]) * conjugate_of(in_precision<double>(first[n * pitch]));
      if constexpr (kIsComplex<T> && !kIsComplex<Total>) {
        return product.re;
      } else {
        return product;
      }
    };
  }

  REFOCAL_HD void finish(Index group, Total sum) const { to[group] = sum * (1 / divisor); }
};

/// Computes the mean of `taps` neighbours along the middle axis of (outer, along, inner), or of those that the array
/// has. Complex numbers count as two along the inner axis.
struct BoxMeanKernel {
  /// The outputs' and the inputs' places along the whole axis.
  Index first_output;
  Index outputs;
  Index first_input;
  Index inputs;
  Index inner;
  /// From an output's place to that of its first tap.
  Index offset;
  Index taps;
  const double* from;
  double* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    for (const Index column : columns) {
      const Index start = first_output + column / inner + offset - first_input;
      const Index first = std::max<Index>(start, 0);
      const Index end = std::min(start + taps, inputs);
      const double* const line = from + row * inputs * inner + column % inner;
      double sum = 0;
      for (Index tap = first; tap < end; ++tap) sum += line[tap * inner];
      to[row * outputs * inner + column] = sum / static_cast<double>(end - first);
    }
  }
};

/// Computes scale arg R. An Inf among the samples gives NaN, though R may then have an angle.
template <class Real>
struct VelocityKernel {
  double scale;
  const Complex<double>* from;
  Real* to;

  REFOCAL_HD void operator()(Index /*row*/, Columns columns) const {
    for (const Index column : columns) {
      const Complex<double> r = from[column];
      to[column] =
          is_finite(r) ? static_cast<Real>(scale * std::atan2(r.im, r.re)) : std::numeric_limits<Real>::quiet_NaN();
    }
  }
};

}  // namespace refocal::doppler
