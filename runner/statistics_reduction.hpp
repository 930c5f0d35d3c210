#pragma once

#include <cmath>
#include <limits>

#include "engine/core/complex.hpp"
#include "ops/reduce/reduction.hpp"

namespace refocal {

struct Totals {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double real_sum = 0;
  double imaginary_sum = 0;
  double nans = 0;
  double infinities = 0;
};

/// Reduces a whole chunk as one group. The extremes of complex values are those of their magnitudes.
template <class T>
struct StatisticsReduction {
  using Total = Totals;

  const T* from;
  // Each of the totals has an output of its own.
  double* min;
  double* max;
  double* real_sum;
  double* imaginary_sum;
  double* nans;
  double* infinities;

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }

  [[nodiscard]] REFOCAL_HD Total join(const Total& a, const Total& b) const {
    return {b.min < a.min ? b.min : a.min,
            b.max > a.max ? b.max : a.max,
            a.real_sum + b.real_sum,
            a.imaginary_sum + b.imaginary_sum,
            a.nans + b.nans,
            a.infinities + b.infinities};
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index /*group*/) const {
    return [values = from](Index member) {
      if constexpr (kIsComplex<T>) {
        const double re = values[member].re;
        const double im = values[member].im;
        return totals_of(re, im, std::hypot(re, im));
      } else {
        return totals_of(values[member], 0, values[member]);
      }
    };
  }

  REFOCAL_HD void finish(Index /*group*/, const Total& total) const {
    *min = total.min;
    *max = total.max;
    *real_sum = total.real_sum;
    *imaginary_sum = total.imaginary_sum;
    *nans = total.nans;
    *infinities = total.infinities;
  }

  REFOCAL_HD static Total totals_of(double re, double im, double level) {
    if (std::isfinite(re) && std::isfinite(im)) return {level, level, re, im};
    Total other;
    (std::isnan(re) || std::isnan(im) ? other.nans : other.infinities) = 1;
    return other;
  }
};

}  // namespace refocal
