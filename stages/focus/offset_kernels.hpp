#pragma once

#include "engine/backends/columns.hpp"

namespace refocal {

/// A mean as the sum of two numbers. Rounded to one, a large offset would leave some of itself in the trace.
template <class Real>
struct TraceMean {
  Real rounded;
  Real rest;
};

/// Finds each trace's mean, in double.
template <class Real>
struct TraceMeanReduction {
  using Total = double;

  const Real* traces;
  Index samples;
  TraceMean<Real>* means;

  [[nodiscard]] REFOCAL_HD Total start() const { return 0; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return a + b; }

  [[nodiscard]] REFOCAL_HD auto terms(Index trace) const {
    return [first = traces + trace * samples](Index sample) { return Total{first[sample]}; };
  }

  REFOCAL_HD void finish(Index trace, Total sum) const {
    const double mean = sum / static_cast<double>(samples);
    const auto rounded = static_cast<Real>(mean);
    means[trace] = {rounded, static_cast<Real>(mean - rounded)};
  }
};

/// Computes to = from - mean, with a row for each trace.
template <class Real>
struct SubtractMeanKernel {
  const Real* from;
  Index samples;
  const TraceMean<Real>* means;
  Real* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const TraceMean<Real> mean = means[row];
    for (const Index i : columns) to[row * samples + i] = (from[row * samples + i] - mean.rounded) - mean.rest;
  }
};

}  // namespace refocal
