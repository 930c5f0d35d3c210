#pragma once

#include "stages/focus/angular_spectrum/autofocus_kernels.hpp"
#include "stages/focus/angular_spectrum/transfer_function.hpp"

namespace refocal {

/// What autofocus tries, and how it scores that.
struct FocusSearch {
  /// The scan, and then steps to either side of the best that halve each time.
  std::vector<Trial> trials;
  /// How many of them are the scan.
  Index scanned = 0;
  DistanceRange range;
  Metric metric = Metric::edges;
  bool minimise = false;
  /// What is scored of the frames, as they are padded.
  BoxAxis y;
  BoxAxis x;
  /// How many of the steps just before pad and transform y for the search alone. Unfolded, each trial repeats those, so
  /// that what is stored meanwhile is not padded twice.
  std::size_t repeated_steps = 0;

  /// Plans the trials from one distance to another, on frames whose longer side is `width` metres.
  void plan(const Propagation& propagation, double from, double to, double width);

  [[nodiscard]] DistanceRange range_of(const Trial& trial) const {
    return trial.relative ? range : DistanceRange::between(trial.distance, trial.distance);
  }

  /// For the trial with that number. Its arrays and its count are left to fill in.
  [[nodiscard]] ChoiceKernel choice(Index trial) const;
};

}  // namespace refocal
