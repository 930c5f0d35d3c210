#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "engine/backends/columns.hpp"

namespace refocal {

/// What a stretch of a line does to the phase. Samples that are NaN or Inf are passed over.
template <class Real>
struct PhaseStretch {
  static constexpr auto kTurn = static_cast<Real>(2 * std::numbers::pi);

  Real first = 0;
  Real last = 0;
  /// The whole turns that bring `last` into line with `first`.
  double turns = 0;
  bool is_empty = true;

  /// A step of just half a turn is kept, as in NumPy and MATLAB.
  REFOCAL_HD void append(const PhaseStretch& next) {
    if (next.is_empty) return;
    if (is_empty) {
      *this = next;
      return;
    }
    const Real step = (next.first - last) / kTurn;
    turns += next.turns - std::copysign(std::ceil(std::abs(step) - Real{0.5}), step);
    last = next.last;
  }

  REFOCAL_HD void append(Real phase) { append({phase, phase, 0, !std::isfinite(phase)}); }
};

/// Unwraps the lines of an array (row, length, inner) by a scan in three sweeps, so that even one line has work for
/// many threads. A column is a stretch of one line, or in the second sweep a whole line.
template <class Real>
struct UnwrapLinesKernel {
  enum class Sweep : std::uint8_t {
    measure,  ///< Finds what each stretch does.
    join,     ///< Replaces that by what all stretches before it do.
    unwrap,   ///< Goes on from there.
  };

  Sweep sweep{};
  Index length = 0;
  Index inner = 0;
  Index stretch_length = 0;
  Index stretches_per_line = 0;
  const Real* from;
  Real* to;
  PhaseStretch<Real>* stretches;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    PhaseStretch<Real>* const own = stretches + row * stretches_per_line * inner;
    for (const Index column : columns) {
      if (sweep == Sweep::join) {
        join(own + column);
      } else {
        own[column] = walk(row, column, sweep == Sweep::measure ? PhaseStretch<Real>{} : own[column]);
      }
    }
  }

 private:
  REFOCAL_HD void join(PhaseStretch<Real>* line) const {
    PhaseStretch<Real> before;
    for (Index i = 0; i < stretches_per_line; ++i) {
      const PhaseStretch<Real> next = line[i * inner];
      line[i * inner] = before;
      before.append(next);
    }
  }

  [[nodiscard]] REFOCAL_HD PhaseStretch<Real> walk(Index row, Index column, PhaseStretch<Real> stretch) const {
    const Index begin = column / inner * stretch_length;
    Index at = (row * length + begin) * inner + column % inner;
    for (Index i = begin; i < begin + stretch_length && i < length; ++i, at += inner) {
      stretch.append(from[at]);
      if (sweep == Sweep::unwrap) to[at] = static_cast<Real>(from[at] + 2 * std::numbers::pi * stretch.turns);
    }
    return stretch;
  }
};

}  // namespace refocal
