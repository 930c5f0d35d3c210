#pragma once

#include "ops/fft/line_map.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {

/// Turns each trace into a table of its analytic signal at baseband, fine enough to interpolate linearly.
struct Upsampling {
  LineMap map;
  /// The signal at a time is the table's value there, turned by this frequency times that time.
  double frequency = 0;
  /// Of the table's samples. It is negative if they run backwards in time.
  double rate = 0;
  double first_time = 0;
  /// Between which of them the signal is not 0. If there is no such limit, the table repeats, and has a power of two.
  std::optional<std::pair<double, double>> record;
  /// How many times a second anything that is read from the table turns, at most.
  double fastest = 0;
};

Upsampling upsample_time(const Sampling& sampling, DType input);
Upsampling upsample_frequencies(double first, double last, Index count, DType input);

}  // namespace refocal::backproject
