#pragma once

#include <limits>

#include "stages/common/count.hpp"
#include "stages/focus/angular_spectrum/transfer_kernel.hpp"

namespace refocal {

/// One distance to try for each frame.
struct Trial {
  /// Whether the distance is an offset from the frame's best so far.
  bool relative = true;
  double distance = 0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  [[nodiscard]] REFOCAL_HD double for_frame(const double* best, Index frame) const {
    return relative ? std::min(std::max(best[frame] + distance, low), high) : distance;
  }
};

/// Propagates each frame's spectrum by a distance of its own. A row for each (frame, ky).
template <class Real>
struct RefocusKernel {
  Transfer transfer;
  Trial trial;
  const double* best = nullptr;
  const Complex<Real>* spectra;
  Complex<Real>* to;
  /// May be null.
  Count* spoiled = nullptr;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const double distance = trial.for_frame(best, row / transfer.y.bins.count) / transfer.wavelength;
    const double along_y = transfer.y.sine_squared(row % transfer.y.bins.count);
    const Index first = row * transfer.x.bins.count;
    if (spoiled != nullptr && *columns.begin() == 0 && !is_finite(spectra[first])) add_atomically(*spoiled, 1);
    for (const Index column : columns) {
      to[first + column] =
          spectra[first + column] * transfer.gain<Real>(distance, along_y, transfer.x.sine_squared(column));
    }
  }
};

/// A row for each (frame, y) of the region of interest.
template <class Real>
struct AmplitudeKernel {
  BoxAxis y;
  BoxAxis x;
  const Complex<Real>* fields;
  Real* to;

  REFOCAL_HD void operator()(Index row, Columns columns) const {
    const Complex<Real>* const field = fields + (row / y.count * y.size + y.first + row % y.count) * x.size + x.first;
    for (const Index column : columns) to[row * x.count + column] = static_cast<Real>(magnitude_of(field[column]));
  }
};

enum class Metric : std::uint8_t { gradient, tamura };

/// Adds up what a metric needs of each frame's amplitudes, or of a part of them.
template <class Real>
struct SharpnessFold {
  struct Total {
    double sum;
    double squares;
  };

  Metric metric{};
  /// The part, within the region of interest.
  BoxAxis y;
  BoxAxis x;
  /// The part's first. Its neighbours in the region must be there too.
  const Real* amplitudes;
  Index row_pitch = 0;
  Index frame_pitch = 0;
  double* sums = nullptr;
  double* squares = nullptr;

  /// By central differences, and one-sided ones at the ends.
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
      return Total{0, across * across + down * down};
    };
  }

  REFOCAL_HD void finish(Index frame, Total total) const {
    sums[frame] = total.sum;
    squares[frame] = total.squares;
  }
};

/// Scores a trial, and keeps its distance if that is the best so far. One row, with a column for each frame.
struct ChoiceKernel {
  struct Arrays {
    const double* sums = nullptr;
    const double* squares = nullptr;
    /// Null for the first trial. They may be the results too.
    const double* old_best = nullptr;
    const double* old_scores = nullptr;
    double* best = nullptr;
    double* scores = nullptr;
  };

  Metric metric{};
  /// -1 if the lowest score is wanted.
  double sign = 0;
  double pixels = 0;
  Trial trial;
  /// Only the last trial has it. It counts the frames whose best lies at an end of the search.
  Count* at_limit = nullptr;
  Arrays arrays;

  REFOCAL_HD void operator()(Index /*row*/, Columns frames) const {
    const auto [sums, squares, old_best, old_scores, best, scores] = arrays;
    for (const Index frame : frames) {
      const double mean = sums[frame] / pixels;
      double score = squares[frame] / pixels;
      if (metric == Metric::tamura && mean != 0)
        score = std::sqrt(std::sqrt(std::max(score - mean * mean, 0.0)) / mean);
      const bool wins = old_best == nullptr || sign * score > old_scores[frame];
      best[frame] = wins ? trial.for_frame(old_best, frame) : old_best[frame];
      scores[frame] = wins ? sign * score : old_scores[frame];
      if (at_limit == nullptr) continue;
      if (!std::isfinite(scores[frame])) best[frame] = std::numeric_limits<double>::quiet_NaN();
      if (best[frame] == trial.low || best[frame] == trial.high) add_atomically(*at_limit, 1);
    }
  }
};

}  // namespace refocal
