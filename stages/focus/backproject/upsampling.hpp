#pragma once

#include "ops/fft/line_map.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {

/// Turns each trace into a table of its analytic signal at baseband, fine enough to interpolate linearly.
struct Upsampling {
  LineMap map;
  /// The signal at time t is the table's value there, times exp(2 pi i frequency t).
  double frequency = 0;
  /// The table's sample rate. It is negative if the samples run backwards in time.
  double rate = 0;
  double first_time = 0;
  /// The positions in the table between which the signal is not 0. Without them the table is periodic, and its size is
  /// a power of two.
  std::optional<std::pair<double, double>> record;
  /// The highest frequency in anything that is read from the table, in hertz.
  double fastest = 0;
};

Upsampling upsample_time(const Sampling& sampling, DType input);
Upsampling upsample_frequencies(double first, double last, Index count, DType input);

}  // namespace refocal::backproject
