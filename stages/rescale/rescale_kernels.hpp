#pragma once

#include "engine/backends/columns.hpp"
#include "ops/reduce/sum_and_extremes.hpp"

namespace refocal {

/// The level that is rescaled is a value's magnitude, or a real value itself on a linear scale.
template <class T>
REFOCAL_HD RealOf<T> level_of(T value, bool by_magnitude) {
  if constexpr (!kIsComplex<T>) {
    if (!by_magnitude) return value;
  }
  return static_cast<RealOf<T>>(magnitude_of(value));
}

/// Finds the lowest and the highest of each group's finite levels.
template <class T>
struct RangeReduction {
  using Real = RealOf<T>;

  struct Total {
    Real low;
    Real high;
  };

  Grouped<T> from;
  bool by_magnitude;
  Real* lows;
  Real* highs;

  [[nodiscard]] REFOCAL_HD Total start() const {
    return {std::numeric_limits<Real>::infinity(), -std::numeric_limits<Real>::infinity()};
  }

  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const {
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
  }

  [[nodiscard]] REFOCAL_HD auto terms(Index group) const {
    return from.terms(group, [this](T value) {
      const Real level = level_of(value, by_magnitude);
      return is_finite(level) ? Total{level, level} : start();
    });
  }

  REFOCAL_HD void finish(Index group, Total range) const {
    lows[group] = range.low;
    highs[group] = range.high;
  }
};

struct Rescaling {
  /// The range that is shown below the highest level, or 0 for a linear scale.
  double decibels = 0;
  /// What the range's ends become.
  double black = 0;
  double white = 1;
};

/// Computes to = black + (white - black) clamp(s, 0, 1), where
///   s = (level - low) / (high - low)              on a linear scale
///   s = 1 + 20 log10(level / high) / decibels     in decibels
template <class T>
struct RescaleKernel {
  using Real = RealOf<T>;

  /// Gives each element's offset in `lows` and `highs`.
  StridedIndex range_index;
  Rescaling rescaling;
  const T* from;
  const Real* lows;
  const Real* highs;
  Real* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index first = row * range_index.columns();
    const Index first_range = range_index.row_offset(row);
    const auto per_decade = static_cast<Real>(rescaling.decibels > 0 ? 20 / rescaling.decibels : 0);
    for (const Index column : columns) {
      const Index range = first_range + column * range_index.column_stride();
      const Real level = level_of(from[first + column], per_decade > 0);
      // The values are halved, so that no difference overflows.
      const Real span = highs[range] / 2 - lows[range] / 2;
      Real share = 0;
      if (per_decade > 0) {
        if (highs[range] > 0) share = 1 + per_decade * std::log10(level / highs[range]);
      } else if (span > 0) {
        share = (level / 2 - lows[range] / 2) / span;
      }
      share = std::isnan(level) ? level : std::min(std::max(share, Real{0}), Real{1});
      to[first + column] =
          static_cast<Real>(rescaling.black) + share * static_cast<Real>(rescaling.white - rescaling.black);
    }
  }
};

}  // namespace refocal
