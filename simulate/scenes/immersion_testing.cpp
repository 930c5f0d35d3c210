// Solid parts under water. Each surface is made of points much closer than a wavelength, which reflect as it would.

#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {

Scan ultrasound() {
  constexpr double kWaterDepth = 0.02;
  std::vector<Point> points{{-0.016, 0, 0.01}, {0, 0, 0.013}, {0.016, 0, 0.016}};
  for (const double x : evenly(-0.018, 0.018, 7)) points.push_back({x, 0, 0.036 + x / 2});
  // These lie ever closer, to show the resolution.
  for (const double x : {-0.016, -0.008, -0.002, 0.002, 0.005, 0.007}) points.push_back({x, 0, 0.053});
  Experiment experiment{
      .medium = {{1480, 2730}, {kWaterDepth}}, .scatterers = scatterers_at(points), .beam = gaussian_beam(0.2)};
  for (const double x : evenly(-0.045, 0.045, 901)) experiment.scatterers.push_back({{x, 0, kWaterDepth}, 0.1});
  const Axis along{"x", "m", evenly(-0.03, 0.03, 301)};
  for (const Point at : along_x(along.coordinates)) experiment.traces.push_back({at});

  const Recording recording{640, 12.5e6, 8e-6};
  Scan scan = record_real({along, time_axis(recording)}, time_samples(experiment, {2.5e6, 0.6e6}, recording),
                          {.noise = 0.05, .gain = 4000, .offset = 300});
  scan.beside = {positions("scatterers", points)};
  return scan;
}

Scan immersion() {
  constexpr Bar kBar{.centre = {0, 0, 0.04}, .radius = 0.03, .speed = 5900};
  // The part of the surface that matters, in radians to either side of the top.
  constexpr double kArc = 0.6;
  const std::vector<Point> holes{{-0.009, 0, 0.018}, {-0.005, 0, 0.023}, {0, 0, 0.018},
                                 {0, 0, 0.028},      {0.005, 0, 0.023},  {0.009, 0, 0.018}};
  Experiment experiment{{.speeds = {1480}, .bar = kBar}, scatterers_at(holes)};
  for (const double angle : evenly(-kArc, kArc, 401)) experiment.scatterers.push_back({kBar.surface_at(angle), 0.15});
  const std::vector<double> along = evenly(-0.0093, 0.0093, 32);
  const std::vector<Point> elements = along_x(along);
  for (const Point tx : elements) {
    for (const Point rx : elements) experiment.traces.push_back({rx, tx});
  }

  const Recording recording{320, 25e6, 12e-6};
  Scan scan = record_real({{"source", "m", along}, {"receiver", "m", along}, time_axis(recording)},
                          time_samples(experiment, {5e6, 1.2e6}, recording), {.noise = 0.2, .gain = 1000});
  // One coordinate of the surface, as a gauge would measure it about each half millimetre.
  const auto profile = [&](const char* name, double Point::* coordinate) {
    std::vector<double> values;
    for (const double angle : evenly(-kArc, kArc, 73)) values.push_back(kBar.surface_at(angle).*coordinate);
    return list_of(name, "m", values);
  };
  scan.beside = {sources("tx", elements), positions("rx", elements), profile("surface_x", &Point::x),
                 profile("surface_z", &Point::z), positions("scatterers", holes)};
  return scan;
}

}  // namespace refocal::simulate::scenes
