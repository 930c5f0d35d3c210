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
};

inline constexpr double kMostSearchSteps = 256;

/// How many the search spans.
double depths_of_focus(const Propagation& propagation, const FocusSearch& search);

/// From spectra (..., ky, kx) to each frame's best distance, as float64.
std::shared_ptr<const Step> make_focus_search(const ArraySpec& spectra, const Propagation& propagation,
                                              const FocusSearch& search);

/// From those spectra and distances to the spectra there, with the FFT's 1/N in them.
std::shared_ptr<const Step> make_refocus(const ArraySpec& spectra, const Propagation& propagation);

}  // namespace refocal
