#include <algorithm>

#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

/// Points about 1.5 m apart, with the nose towards -y.
std::vector<Point> aircraft() {
  const std::vector<Point> right_side{{0, -16},  {1.5, -13}, {1.5, -5}, {16, 3},     {16, 4.6}, {1.5, 1.5},
                                      {1.5, 10}, {6, 13.5},  {6, 15.2}, {1.5, 14.4}, {0, 16}};
  std::vector<Point> points{right_side.back()};
  for (const Point point : path_through(right_side, 1.5)) {
    points.push_back(point);
    if (point.x > 0) points.push_back({-point.x, point.y});
  }
  return points;
}

}  // namespace

Scan ground_radar() {
  // In lossy soil an echo fades by a factor of e in this time.
  constexpr double kFadingTime = 25e-9;
  const Medium soil{{1e8}};
  const std::vector<Point> pipes{{1, 0, 0.6}, {2.2, 0, 1.1}, {2.6, 0, 1.1}, {3.6, 0, 1.5}, {4.8, 0, 0.8}};
  Experiment experiment{.medium = soil, .scatterers = scatterers_at(pipes), .beam = gaussian_beam(0.5)};
  for (const Point at : path_through({{-2, 0, 2.7}, {8, 0, 1.9}}, 0.02)) experiment.scatterers.push_back({at, 0.05});
  const Axis along = stepped_axis("x", 241, 0.025, "m");
  for (const Point at : along_x(along.coordinates)) experiment.traces.push_back({at});

  const Pulse pulse{400e6, 130e6};
  const Recording recording{320, 5e9, -4e-9};
  Samples samples = time_samples(experiment, pulse, recording);
  // The wave that goes straight from one antenna to the other, and its ringing, are the same in each trace.
  const Samples direct =
      time_samples({soil, {{{}, 4}, {{0, 0, 0.2}, 1.5}, {{0, 0, 0.4}, 0.6}}, {{}}}, pulse, recording);
  for (Index i = 0; i < std::ssize(samples); ++i) {
    const Index sample = i % recording.samples;
    samples[i] = samples[i] * std::exp(-recording.time_of(sample) / kFadingTime) + direct[sample];
  }
  Scan scan = record_real({along, time_axis(recording)}, samples, {.noise = 0.01, .gain = 6000});
  scan.beside = {positions("scatterers", pipes)};
  return scan;
}

Scan radar() {
  const std::vector<Point> points = aircraft();
  Experiment experiment{{{kSpeedOfLight}}, scatterers_at(points)};
  const Axis along{"along track", "m", evenly(-270, 270, 256)};
  std::vector<Point> antenna;
  std::vector<double> ranges;
  for (const double y : along.coordinates) {
    const Point at = antenna.emplace_back(Point{-8660, y, 5000});
    experiment.traces.push_back({.rx = at, .reference_range = ranges.emplace_back(distance(at, {}))});
  }

  const Axis frequency{"frequency", "Hz", evenly(9.3e9, 9.9e9, 256)};
  Scan scan = record_complex({along, frequency}, frequency_samples(experiment, frequency.coordinates), 2);
  scan.beside = {positions("antenna", antenna), list_of("reference_range", "m", ranges),
                 positions("scatterers", points)};
  return scan;
}

Scan fmcw() {
  constexpr double kSlope = 30e12;
  // Two posts, someone walking, a bicycle, and two cars at one range that only their velocities tell apart.
  const std::vector<double> ranges{4, 9, 6.5, 12, 19, 19};
  const std::vector<double> velocities{0, 0, 1.5, -5, 11, -14};
  const std::vector<double> amplitudes{1, 0.3, 0.1, 0.1, 0.2, 0.15};
  const Axis chirp = stepped_axis("chirp", 128, 50e-6, "s");
  const Axis time = stepped_axis("t", 256, 1 / 10e6, "s");
  Samples beats;
  for (const double start : chirp.coordinates) {
    for (const double since : time.coordinates) {
      // The mixer gives the difference between the phase that is being sent and the one that comes back.
      const double frequency = 77e9 + kSlope * (since - time.coordinates.back() / 2);
      const double from_middle = start + since - chirp.coordinates.back() / 2;
      double beat = 0;
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        const double delay = 2 * (ranges[i] + velocities[i] * from_middle) / kSpeedOfLight;
        beat += amplitudes[i] * std::cos(kTwoPi * delay * (frequency - kSlope * delay / 2));
      }
      beats.emplace_back(beat);
    }
  }
  Scan scan = record_real({chirp, time}, beats, {.noise = 0.1, .gain = 1000});
  scan.beside = {list_of("range", "m", ranges), list_of("velocity", "m/s", velocities),
                 list_of("amplitude", "", amplitudes)};
  return scan;
}

}  // namespace refocal::simulate::scenes
