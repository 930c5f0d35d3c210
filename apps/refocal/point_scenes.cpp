#include "apps/refocal/point_scenes.hpp"

namespace refocal::app {
namespace {

using simulate::evenly;
using simulate::Experiment;
using simulate::Point;
using simulate::Recording;

PointScan record_complex(const Shape& shape, const simulate::Samples& samples, double noise) {
  return record({shape, {Scalar::float32, true}}, samples, noise, [](double part) { return static_cast<float>(part); });
}

/// Points about 1.5 m apart, with the nose towards -y.
std::vector<Point> aircraft() {
  const std::vector<Point> right_side{{0, -16},  {1.5, -13}, {1.5, -5}, {16, 3},     {16, 4.6}, {1.5, 1.5},
                                      {1.5, 10}, {6, 13.5},  {6, 15.2}, {1.5, 14.4}, {0, 16}};
  std::vector<Point> points{right_side.back()};
  for (std::size_t corner = 0; corner + 1 < right_side.size(); ++corner) {
    const Point from = right_side[corner];
    const Point to = right_side[corner + 1];
    const double steps = std::round(std::hypot(to.x - from.x, to.y - from.y) / 1.5);
    for (int step = 0; step < steps; ++step) {
      const Point point{std::lerp(from.x, to.x, step / steps), std::lerp(from.y, to.y, step / steps)};
      points.push_back(point);
      if (point.x > 0) points.push_back({-point.x, point.y});
    }
  }
  return points;
}

}  // namespace

PointScan simulate_ultrasound() {
  constexpr double kWaterDepth = 0.02;
  std::vector<Point> points{{-0.016, 0, 0.01}, {0, 0, 0.013}, {0.016, 0, 0.016}};
  for (const double x : evenly(-0.018, 0.018, 7)) points.push_back({x, 0, 0.036 + x / 2});
  // Ever closer, to show the resolution.
  for (const double x : {-0.016, -0.008, -0.002, 0.002, 0.005, 0.007}) points.push_back({x, 0, 0.053});
  Experiment experiment = with_scatterers({{1480, 2730}, {kWaterDepth}}, points);
  // Points much closer than a wavelength reflect as a surface does.
  for (const double x : evenly(-0.045, 0.045, 901)) experiment.scatterers.push_back({{x, 0, kWaterDepth}, 0.1});
  const Axis along{"x", "m", evenly(-0.03, 0.03, 301)};
  for (const double x : along.coordinates) experiment.traces.push_back({{x, 0, 0}});
  experiment.beam = [](double sine) { return std::exp(-sine * sine / (2 * 0.2 * 0.2)); };

  const Recording recording{640, 12.5e6, 8e-6};
  PointScan scan = record({{std::ssize(experiment.traces), recording.samples}, {Scalar::int16}},
                          time_samples(experiment, {2.5e6, 0.6e6}, recording), 0.05,
                          [](double volts) { return static_cast<std::int16_t>(std::lround(300 + 4000 * volts)); });
  scan.axes = {along, time_axis(recording)};
  scan.geometry = {positions("scatterers", points)};
  return scan;
}

PointScan simulate_tomography() {
  constexpr double kRadius = 0.06;
  std::vector<Point> beads;
  // Equal steps of the angle's square are equal steps along the spiral.
  for (const double share : evenly(0.04, 1, 36)) {
    const double out = std::sqrt(share);
    beads.push_back({0.0105 * out * std::cos(17 * out), 0.0105 * out * std::sin(17 * out), 0.007 * (share - 0.5)});
  }
  const std::vector<Point> sources = simulate::bowl(kRadius, 4, 3);
  const std::vector<Point> receivers = simulate::bowl(kRadius, 4, 40);
  Experiment experiment = with_scatterers({{1500}}, beads);
  for (const Point tx : sources) {
    for (const Point rx : receivers) experiment.traces.push_back({rx, tx});
  }

  const Recording recording{128, 2e6, 48e-6, 1e6};
  PointScan scan = record_complex({std::ssize(sources), std::ssize(receivers), recording.samples},
                                  time_samples(experiment, {1e6, 0.25e6}, recording), 0.2);
  const auto numbered = [](const char* name, Index count) {
    return Axis{name, "", evenly(0, static_cast<double>(count - 1), count)};
  };
  scan.axes = {numbered("source", std::ssize(sources)), numbered("receiver", std::ssize(receivers)),
               time_axis(recording)};
  Reading tx = positions("tx", sources);
  tx.shape = {std::ssize(sources), 1, 3};
  scan.geometry = {tx, positions("rx", receivers), positions("scatterers", beads)};
  return scan;
}

PointScan simulate_radar() {
  constexpr Index kPulses = 256;
  const std::vector<Point> points = aircraft();
  Experiment experiment = with_scatterers({{299792458}}, points);
  const Axis along{"along track", "m", evenly(-270, 270, kPulses)};
  std::vector<Point> antenna;
  std::vector<double> ranges;
  for (const double y : along.coordinates) {
    const Point at = antenna.emplace_back(Point{-8660, y, 5000});
    experiment.traces.push_back({.rx = at, .reference_range = ranges.emplace_back(std::hypot(at.x, at.y, at.z))});
  }

  const Axis frequency{"frequency", "Hz", evenly(9.3e9, 9.9e9, 256)};
  PointScan scan = record_complex({kPulses, std::ssize(frequency.coordinates)},
                                  frequency_samples(experiment, frequency.coordinates), 2);
  scan.axes = {along, frequency};
  scan.geometry = {
      positions("antenna", antenna), {"reference_range", "m", {kPulses}, ranges}, positions("scatterers", points)};
  return scan;
}

}  // namespace refocal::app
