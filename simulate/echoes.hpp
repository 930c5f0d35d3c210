#pragma once

// Simulates the echoes of point scatterers. Each scatters once, and echoes lose nothing with range or at an interface.

#include <complex>
#include <functional>
#include <optional>

#include "simulate/geometry.hpp"

namespace refocal::simulate {

struct Scatterer {
  Point position;
  double strength = 1;
};

/// How one trace is taken.
struct Trace {
  Point rx;
  /// The source's position, which by default is the receiver's.
  std::optional<Point> tx;
  /// The unit vector of a plane wave that crosses the origin when it is fired. It takes the place of `tx`, and needs a
  /// medium of one speed.
  std::optional<Point> tx_direction;
  /// The scatterers themselves send, all at once, as in photoacoustics.
  bool one_way = false;
  /// When the source is fired.
  double tx_delay = 0;
  /// Times count from that of an echo from this range.
  double reference_range = 0;
};

struct Experiment {
  Medium medium;
  std::vector<Scatterer> scatterers;
  std::vector<Trace> traces;
  /// An echo's gain, by the sine of the angle to the z axis at which it is received.
  std::function<double(double)> beam = [](double) { return 1.0; };
};

/// Scatterers of one strength.
std::vector<Scatterer> scatterers_at(const std::vector<Point>& points, double strength = 1);

/// A beam whose gain is a Gaussian of the sine, with this standard deviation.
std::function<double(double)> gaussian_beam(double deviation);

/// A cosine under a Gaussian, whose peak of 1 is at time 0.
struct Pulse {
  double frequency = 0;
  /// The standard deviation of its amplitude spectrum, in hertz.
  double spread = 0;
  /// Of the cosine at time 0, in radians.
  double phase = 0;
};

struct Recording {
  Index samples = 0;
  double sample_rate = 0;
  double start_time = 0;
  /// If given, samples are I/Q round this frequency. Otherwise they are real.
  std::optional<double> carrier;

  [[nodiscard]] double time_of(Index sample) const { return start_time + static_cast<double>(sample) / sample_rate; }
};

/// All samples, one trace after the other.
using Samples = std::vector<std::complex<double>>;

/// Each echo of amplitude a at time T adds a exp(-(t - T)^2 / (2 s^2)) cos(2 pi frequency (t - T) + phase), with s = 1
/// / (2 pi spread). I/Q samples have the analytic form of that, times exp(-2 pi i carrier t).
Samples time_samples(const Experiment& experiment, const Pulse& pulse, const Recording& recording);
/// Each echo of amplitude a at time T adds a exp(-2 pi i f T).
Samples frequency_samples(const Experiment& experiment, const std::vector<double>& frequencies);

}  // namespace refocal::simulate
