#pragma once

#include "stages/focus/angular_spectrum/autofocus_kernels.hpp"
#include "stages/focus/angular_spectrum/transfer_function.hpp"

namespace refocal {

struct FocusSearch {
  double low = 0;
  double high = 0;
  Metric metric = Metric::gradient;
  bool minimise = false;
  /// What is scored of the frames, as they are padded.
  BoxAxis y;
  BoxAxis x;
  /// How many of the steps just before pad and transform y for the search alone. Unfolded, each trial repeats those, so
  /// that what is stored meanwhile is not padded twice.
  std::size_t repeated_steps = 0;

  /// Its arrays are left to fill in.
  [[nodiscard]] ChoiceKernel choice(const Trial& trial, Count* at_limit) const {
    return {metric, minimise ? -1.0 : 1.0, static_cast<double>(y.count * x.count), trial, at_limit};
  }
};

inline constexpr double kMostSearchSteps = 256;

/// How many the search spans.
double depths_of_focus(const Propagation& propagation, const FocusSearch& search);

/// From spectra (..., ky, kx) to each frame's best distance, as float64.
std::shared_ptr<const Step> make_focus_search(const ArraySpec& spectra, const Propagation& propagation,
                                              const FocusSearch& search);

}  // namespace refocal
