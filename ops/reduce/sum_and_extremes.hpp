#pragma once

#include <limits>

#include "ops/reduce/grouped.hpp"

namespace refocal {

/// Computes each group's sum / divisor, in double.
template <class T>
struct SumReduction {
  using Real = RealOf<T>;
  using Total = std::conditional_t<kIsComplex<T>, Complex<double>, double>;

  Grouped<T> from;
  double divisor;
  T* to;

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return a + b; }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    return from.terms(group, [](T value) {
      if constexpr (kIsComplex<T>) {
        return Total{value.re, value.im};
      } else {
        return Total{value};
      }
    });
  }

  REFOCAL_HD void finish(Index group, Total sum) const {
    if constexpr (kIsComplex<T>) {
      to[group] = {static_cast<Real>(sum.re / divisor), static_cast<Real>(sum.im / divisor)};
    } else {
      to[group] = static_cast<Real>(sum / divisor);
    }
  }
};

/// Finds each group's maximum or minimum. A NaN in the group makes the result NaN.
template <class T>
struct ExtremeReduction {
  using Total = T;

  Grouped<T> from;
  bool is_max;
  T* to;

  [[nodiscard]] REFOCAL_HD Total start() const {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      return is_max ? Limits::min() : Limits::max();
    } else {
      return is_max ? -Limits::infinity() : Limits::infinity();
    }
  }

  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const {
    const bool is_beyond = is_max ? b > a : b < a;
    if constexpr (std::is_integral_v<T>) {
      return is_beyond ? b : a;
    } else {
      return is_beyond || std::isnan(b) ? b : a;
    }
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    return from.terms(group, [](T value) { return value; });
  }

  REFOCAL_HD void finish(Index group, Total extreme) const { to[group] = extreme; }
};

}  // namespace refocal
