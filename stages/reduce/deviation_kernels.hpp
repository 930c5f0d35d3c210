#pragma once

#include "engine/backends/columns.hpp"
#include "ops/in_precision.hpp"
#include "ops/reduce/grouped.hpp"

namespace refocal::statistics {

template <class T>
REFOCAL_HD double squared_magnitude(T value) {
  if constexpr (kIsComplex<T>) {
    return value.re * value.re + value.im * value.im;
  } else {
    return value * value;
  }
}

/// Computes each group's Σ d and Σ |d|², in double, where d = x − mean.
template <class T>
struct DeviationReduction {
  struct Total {
    InDouble<T> sum;
    double squares;
  };

  Grouped<T> from;
  const T* means;
  InDouble<T>* sums;
  double* squares;

  [[nodiscard]] REFOCAL_HD static Total deviation(T value, T mean) {
    const InDouble<T> difference = in_precision<double>(value) - in_precision<double>(mean);
    return {difference, squared_magnitude(difference)};
  }

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return {a.sum + b.sum, a.squares + b.squares}; }
  [[nodiscard]] Total term(Index group, Index /*member*/, T value) const { return deviation(value, means[group]); }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    return from.terms(group, [mean = means[group]](T value) { return deviation(value, mean); });
  }

  REFOCAL_HD void finish(Index group, Total total) const {
    sums[group] = total.sum;
    squares[group] = total.squares;
  }
};

/// to = sqrt((Σ |d|² − |Σ d|² / members) / degrees). The second term takes out what the rounding of the mean has added.
template <class T>
struct StandardDeviationKernel {
  const InDouble<T>* sums;
  const double* squares;
  double members;
  double degrees;
  RealOf<T>* to;

  REFOCAL_HD void operator()(Index /*row*/, Columns groups) const {
    for (const Index group : groups) {
      const double spread = squares[group] - squared_magnitude(sums[group]) / members;
      to[group] = static_cast<RealOf<T>>(std::sqrt((spread < 0 ? 0 : spread) / degrees));
    }
  }
};

}  // namespace refocal::statistics
