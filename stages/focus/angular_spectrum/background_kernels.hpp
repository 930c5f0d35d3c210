#pragma once

#include "engine/backends/columns.hpp"
#include "engine/core/complex.hpp"
#include "ops/box_axis.hpp"

namespace refocal {

/// Computes a chunk's share of the mean of each frame's border. An axis of one sample has no ends, so a row's border is
/// two samples.
template <class T>
struct BorderReduction {
  using Real = RealOf<T>;
  using Total = Complex<double>;

  BoxAxis y;
  BoxAxis x;
  const T* frames;
  Complex<Real>* to;

  /// The members are the chunk's first and last rows, and then its first and last columns.
  [[nodiscard]] REFOCAL_HD Index members() const { return 2 * (x.count + y.count); }

  REFOCAL_HD static bool is_end(const BoxAxis& axis, Index index, bool last) {
    return axis.size > 1 && axis.first + index == (last ? axis.size - 1 : 0);
  }

  REFOCAL_HD static Index between_ends(const BoxAxis& axis) { return axis.size > 1 ? axis.size - 2 : 1; }

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return a + b; }

  [[nodiscard]] REFOCAL_HD auto terms(Index frame) const {
    return [this, first = frames + frame * y.count * x.count](Index member) {
      const bool last = member % 2 == 1;
      const bool is_in_row = member / 2 < x.count;
      const Index row = is_in_row ? (last ? y.count - 1 : 0) : member / 2 - x.count;
      const Index column = is_in_row ? member / 2 : (last ? x.count - 1 : 0);
      const bool counts =
          is_in_row ? is_end(y, row, last) : is_end(x, column, last) && !is_end(y, row, false) && !is_end(y, row, true);
      if (!counts) return Total{};
      const auto sample = promote<Complex<Real>>(first[row * x.count + column]);
      return Total{sample.re, sample.im};
    };
  }

  REFOCAL_HD void finish(Index frame, Total sum) const {
    const auto samples = static_cast<double>(y.size * x.size - between_ends(y) * between_ends(x));
    to[frame] = {static_cast<Real>(sum.re / samples), static_cast<Real>(sum.im / samples)};
  }
};

/// Computes to = from + sign * level, with a row for each level.
template <class T>
struct BackgroundKernel {
  using Real = RealOf<T>;

  Real sign;
  const Complex<Real>* levels;
  Index pitch;
  const T* from;
  T* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    T level{};
    if constexpr (kIsComplex<T>) {
      level = levels[row] * sign;
    } else {
      level = levels[row].re * sign;
    }
    for (const Index column : columns) to[row * pitch + column] = from[row * pitch + column] + level;
  }
};

}  // namespace refocal
