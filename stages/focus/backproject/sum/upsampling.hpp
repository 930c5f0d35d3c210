#pragma once

#include "ops/fft/line_map.hpp"
#include "stages/focus/sampling.hpp"

namespace refocal::backproject {

/// How the sum reads between a table's samples. Five taps need a tenth of the samples that a line between two does.
enum class Interpolation : std::uint8_t { linear, five_taps };

/// The record is lengthened by this many samples at each end, so that rounding does not decide an echo there.
inline constexpr double kRecordSlack = 1e-3;

/// Turns each trace into a table of its analytic signal at baseband, fine enough for the interpolation.
struct Upsampling {
  LineMap map;
  /// The signal at time t is the table's value there, times exp(2 pi i frequency t).
  double frequency = 0;
  /// The table's sample rate. It is negative if the samples run backwards in time.
  double rate = 0;
  /// The position in the table of the time 0.
  double start = 0;
  /// The positions in the table between which the signal is not 0. Without them the table is periodic, and its size is
  /// a power of two.
  std::optional<std::pair<double, double>> record;
  /// The highest frequency in anything that is read from the table, in hertz.
  double fastest = 0;
};

Upsampling upsample_time(const Sampling& sampling, DType input, Interpolation interpolation);
Upsampling upsample_frequencies(double first, double last, Index count, DType input, Interpolation interpolation);

}  // namespace refocal::backproject
