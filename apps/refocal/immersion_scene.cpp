#include "apps/refocal/immersion_scene.hpp"

namespace refocal::app {
namespace {

using simulate::evenly;
using simulate::Point;

constexpr Index kElements = 32;
constexpr simulate::Bar kBar{.centre = {0, 0, 0.04}, .radius = 0.03, .speed = 5900};
/// The part of the surface that matters, in radians to either side of the top.
constexpr double kArc = 0.6;

/// One coordinate of the surface, as a gauge would measure it about each half millimetre.
Reading profile(const char* name, double Point::* coordinate) {
  std::vector<double> values;
  for (const double angle : evenly(-kArc, kArc, 73)) values.push_back(kBar.surface_at(angle).*coordinate);
  return {name, "m", {std::ssize(values)}, values};
}

}  // namespace

PointScan simulate_immersion() {
  const std::vector<Point> holes{{-0.009, 0, 0.018}, {-0.005, 0, 0.023}, {0, 0, 0.018},
                                 {0, 0, 0.028},      {0.005, 0, 0.023},  {0.009, 0, 0.018}};
  simulate::Experiment experiment = with_scatterers({.speeds = {1480}, .bar = kBar}, holes);
  // Points much closer than a wavelength reflect as a surface does.
  for (const double angle : evenly(-kArc, kArc, 401)) experiment.scatterers.push_back({kBar.surface_at(angle), 0.15});
  const std::vector<double> along = evenly(-0.0093, 0.0093, kElements);
  std::vector<Point> elements;
  for (const double x : along) elements.push_back({x, 0, 0});
  for (const Point tx : elements) {
    for (const Point rx : elements) experiment.traces.push_back({rx, tx});
  }

  const simulate::Recording recording{320, 25e6, 12e-6};
  PointScan scan = record({{kElements, kElements, recording.samples}, {Scalar::int16}},
                          time_samples(experiment, {5e6, 1.2e6}, recording), 0.2,
                          [](double volts) { return static_cast<std::int16_t>(std::lround(1000 * volts)); });
  scan.axes = {{"source", "m", along}, {"receiver", "m", along}, time_axis(recording)};
  Reading tx = positions("tx", elements);
  tx.shape = {kElements, 1, 3};
  scan.geometry = {tx, positions("rx", elements), profile("surface_x", &Point::x), profile("surface_z", &Point::z),
                   positions("scatterers", holes)};
  return scan;
}

}  // namespace refocal::app
