#pragma once

#include <limits>

#include "engine/backends/columns.hpp"
#include "engine/core/complex.hpp"
#include "ops/box_axis.hpp"
#include "ops/count.hpp"
#include "stages/focus/angular_spectrum/trial.hpp"

namespace refocal {

/// Computes |field + background|, with a row for each (frame, y) of the region of interest.
template <class Real>
struct AmplitudeKernel {
  BoxAxis y;
  BoxAxis x;
  const Complex<Real>* fields;
  /// The level that was subtracted from each frame, or null if none was.
  const Complex<Real>* background;
  Real* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Complex<Real>* const field = fields + (row / y.count * y.size + y.first + row % y.count) * x.size + x.first;
    const Complex<Real> level = background != nullptr ? background[row / y.count] : Complex<Real>{};
    for (const Index column : columns) to[row * x.count + column] = amplitude_of(field[column] + level);
  }
};

/// The measures of sharpness. With A the amplitude and T(v) = sqrt(standard deviation(v) / mean(v)), which is Tamura's
/// coefficient,
///   edges = T(|grad A|),   gradient = mean(|grad A|^2),   tamura = T(A)
enum class Metric : std::uint8_t { edges, gradient, tamura };

/// Sums v and v^2 over each frame or a part of it, where v is A for `tamura` and |grad A| otherwise.
template <class Real>
struct SharpnessReduction {
  struct Total {
    double sum;
    double squares;
  };

  Metric metric{};
  /// The part that is summed, within the region of interest.
  BoxAxis y;
  BoxAxis x;
  /// Points to the part's first amplitude. The part's neighbours in the region must be there too.
  const Real* amplitudes;
  Index row_pitch = 0;
  Index frame_pitch = 0;
  double* sums = nullptr;
  double* squares = nullptr;

  /// Differentiates by central differences, and by one-sided ones at the ends.
  REFOCAL_HD static Real slope(const Real* here, const BoxAxis& axis, Index index, Index stride) {
    const Index before = axis.first + index > 0 ? 1 : 0;
    const Index after = axis.first + index + 1 < axis.size ? 1 : 0;
    return (here[after * stride] - here[-before * stride]) * (before + after == 2 ? Real{0.5} : Real{1});
  }

  [[nodiscard]] REFOCAL_HD Total start() const { return {}; }
  [[nodiscard]] REFOCAL_HD Total join(Total a, Total b) const { return {a.sum + b.sum, a.squares + b.squares}; }

  [[nodiscard]] REFOCAL_HD auto terms(Index frame) const {
    return [this, first = amplitudes + frame * frame_pitch](Index row) {
      const Index column = take_digit(row, x.count);
      const Real* const here = first + row * row_pitch + column;
      if (metric == Metric::tamura) return Total{*here, double{*here} * *here};
      const double across = slope(here, x, column, 1);
      const double down = slope(here, y, row, row_pitch);
      const double square = across * across + down * down;
      return Total{metric == Metric::edges ? std::sqrt(square) : 0, square};
    };
  }

  REFOCAL_HD void finish(Index frame, Total total) const {
    sums[frame] = total.sum;
    squares[frame] = total.squares;
  }
};

/// Scores a trial by its Metric, and keeps its distance if that is the best so far. It runs as one row, with a column
/// for each frame.
struct ChoiceKernel {
  /// What the trials so far have found.
  template <class Double>
  struct State {
    Double* best = nullptr;
    /// Each frame's best score, multiplied by `sign`.
    Double* best_scores = nullptr;
    /// Each frame has `scanned` scores, and as many distances.
    Double* scores = nullptr;
    Double* score_distances = nullptr;
  };

  struct Arrays {
    const double* sums = nullptr;
    const double* squares = nullptr;
    /// The state before this trial, which the first trial does not read. It may be the same as `after`.
    State<const double> before;
    State<double> after;
  };

  Metric metric{};
  /// The sign is 1 if the highest score is wanted, and -1 if the lowest is.
  double sign = 0;
  double pixels = 0;
  Trial trial;
  /// The trial's number, from 0. The first `scanned` trials are the scan.
  Index number = 0;
  Index scanned = 0;
  bool is_last = false;
  /// The last trial counts the frames whose best lies at an end of the search.
  Count* at_limit = nullptr;
  Arrays arrays;

  [[nodiscard]] REFOCAL_HD double score_of(Index frame) const {
    const double mean = arrays.sums[frame] / pixels;
    const double mean_square = arrays.squares[frame] / pixels;
    if (metric == Metric::gradient || mean == 0) return mean_square;
    return std::sqrt(std::sqrt(std::max(mean_square - mean * mean, 0.0)) / mean);
  }

  REFOCAL_HD void record(Index frame, double score) const {
    const State<const double>& before = arrays.before;
    const State<double>& after = arrays.after;
    const Index first = frame * scanned;
    if (before.scores != after.scores) {
      for (Index i = first; i < first + scanned; ++i) {
        after.scores[i] = number > 0 ? before.scores[i] : 0;
        after.score_distances[i] = number > 0 ? before.score_distances[i] : 0;
      }
    }
    if (number >= scanned) return;
    after.scores[first + number] = score;
    after.score_distances[first + number] = trial.distance;
  }

  REFOCAL_HD void operator()(Index /*row*/, Columns frames) const {
    const State<const double>& before = arrays.before;
    const State<double>& after = arrays.after;
    for (const Index frame : frames) {
      const double score = score_of(frame);
      record(frame, score);
      const bool wins = number == 0 || sign * score > before.best_scores[frame];
      after.best[frame] = wins ? trial.for_frame(before.best, frame) : before.best[frame];
      after.best_scores[frame] = wins ? sign * score : before.best_scores[frame];
      if (!is_last) continue;
      if (!std::isfinite(after.best_scores[frame])) after.best[frame] = std::numeric_limits<double>::quiet_NaN();
      if (after.best[frame] == trial.low || after.best[frame] == trial.high) add_atomically(*at_limit, 1);
    }
  }
};

}  // namespace refocal
