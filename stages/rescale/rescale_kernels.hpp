#pragma once

#include "engine/backends/columns.hpp"
#include "ops/reduce/sum_and_extremes.hpp"
#include "stages/rescale/rescale_math.hpp"

namespace refocal {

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

/// Rescales a chunk, by ranges that are broadcast over it.
template <class T>
struct RescaleKernel {
  using Real = RealOf<T>;

  /// Gives each element's offset in `lows` and `highs`.
  StridedIndex range_index;
  Rescaling<Real> rescaling;
  const T* from;
  const Real* lows;
  const Real* highs;
  Real* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Index first = row * range_index.columns();
    const Index first_range = range_index.row_offset(row);
    for (const Index column : columns) {
      const Index range = first_range + column * range_index.column_stride();
      to[first + column] = rescaling.apply(from[first + column], lows[range], highs[range], rescaling.per_decade > 0);
    }
  }
};

}  // namespace refocal
