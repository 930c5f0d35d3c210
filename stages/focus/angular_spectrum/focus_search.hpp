#pragma once

#include <optional>

#include "stages/focus/angular_spectrum/autofocus_kernels.hpp"
#include "stages/focus/angular_spectrum/transfer_function.hpp"

namespace refocal {

/// What autofocus tries, and how it scores that.
struct FocusSearch {
  /// The trials are the scan, and then steps to either side of the best distance that halve each time.
  std::vector<Trial> trials;
  /// How many of the trials are the scan.
  Index scanned = 0;
  DistanceRange range;
  /// With a limit, the scan's steps are even however wide the search is.
  std::optional<Index> max_steps;
  Metric metric = Metric::edges;
  bool minimise = false;
  /// The region of interest within the padded frames.
  BoxAxis y;
  BoxAxis x;
  /// How many of the preceding steps pad and transform y for the search alone. When the search is unfolded, each trial
  /// repeats them, so that what is stored between trials is not padded twice.
  std::size_t repeated_steps = 0;

  /// Plans the trials from one distance to another, on frames whose longer side is `width` metres.
  void plan(const Propagation& propagation, double from, double to, double width);

  [[nodiscard]] DistanceRange range_of(const Trial& trial) const {
    return trial.relative ? range : DistanceRange::between(trial.distance, trial.distance);
  }

  /// Returns the kernel that scores a trial. The caller fills in its arrays and its counter.
  [[nodiscard]] ChoiceKernel choice(Index trial) const;
};

}  // namespace refocal
