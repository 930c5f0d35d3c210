// Plane waves from a medical probe.

#include <algorithm>
#include <array>

#include "simulate/random.hpp"
#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

/// 64 elements, 0.3 mm apart, that send a plane wave at each of the angles into soft tissue.
struct Probe {
  explicit Probe(std::vector<double> radians) : angle{"angle", "rad", std::move(radians)} {
    for (const double tilt : angle.coordinates) {
      directions.push_back({std::sin(tilt), 0, std::cos(tilt)});
      for (const Point rx : elements) experiment.traces.push_back({.rx = rx, .tx_direction = directions.back()});
    }
  }

  Axis angle;
  Axis element{"element", "m", evenly(-9.45e-3, 9.45e-3, 64)};
  std::vector<Point> elements = along_x(element.coordinates);
  std::vector<Point> directions;
  Experiment experiment{.medium = {{1540}}, .beam = gaussian_beam(0.35)};
};

/// Random scatterers in a square round the depth of 15 mm. `strength_at` gives their standard deviation.
template <class Strength>
std::vector<Scatterer> speckle(Index count, double half_width, const Strength& strength_at) {
  Random random;
  std::vector<Scatterer> scatterers;
  for (Index i = 0; i < count; ++i) {
    const Point at{random.uniform(-half_width, half_width), 0, 0.015 + random.uniform(-half_width, half_width)};
    if (const double strength = strength_at(at); strength > 0) scatterers.push_back({at, random.normal(strength)});
  }
  return scatterers;
}

/// A straight vessel in the plane y = 0. Its flow is laminar, so the speed falls as a parabola to 0 at the wall.
struct Vessel {
  static constexpr double kRadius = 1.3e-3;
  static constexpr double kHalfLength = 0.01;

  double depth;
  /// From the x axis towards z, in radians.
  double tilt;
  /// On the axis, towards +x.
  double speed;

  [[nodiscard]] Point point_at(double along, double across) const {
    return {along * std::cos(tilt) - across * std::sin(tilt), 0,
            depth + along * std::sin(tilt) + across * std::cos(tilt)};
  }
  [[nodiscard]] bool holds(Point point) const {
    return std::abs((point.z - depth) * std::cos(tilt) - point.x * std::sin(tilt)) < kRadius;
  }
};

constexpr std::array kVessels{Vessel{0.0125, 0.4, -0.3}, Vessel{0.0175, 0.4, 0.25}};

/// The seed is fixed, so each frame has the same cells.
std::vector<Scatterer> blood_at(double time) {
  constexpr int kCellsPerVessel = 800;
  Random random(2);
  std::vector<Scatterer> blood;
  for (const Vessel& vessel : kVessels) {
    for (int i = 0; i < kCellsPerVessel; ++i) {
      const double across = random.uniform(-1, 1);
      const double along = Vessel::kHalfLength * random.uniform(-1, 1) + vessel.speed * (1 - across * across) * time;
      blood.push_back({vessel.point_at(along, Vessel::kRadius * across)});
    }
  }
  return blood;
}

}  // namespace

Scan plane_waves() {
  const std::vector<Point> wires{{-0.005, 0, 0.009}, {0, 0, 0.009}, {0.005, 0, 0.009}, {0, 0, 0.015}, {0, 0, 0.021}};
  Probe probe(evenly(-0.15, 0.15, 7));
  probe.experiment.scatterers = speckle(12000, 0.009, [](Point at) {
    if (distance(at, {-0.004, 0, 0.016}) < 0.0025) return 0.0;
    return distance(at, {0.004, 0, 0.016}) < 0.002 ? 3.0 : 1.0;
  });
  for (const Point wire : wires) probe.experiment.scatterers.push_back({wire, 40});

  const Recording recording{600, 20e6, 5e-6};
  Scan scan = record_real({probe.angle, probe.element, time_axis(recording)},
                          time_samples(probe.experiment, {5e6, 1.2e6}, recording), {.noise = 0.5, .gain = 100});
  scan.beside = {sources("tx_direction", probe.directions, ""), positions("rx", probe.elements),
                 positions("scatterers", wires)};
  return scan;
}

Scan doppler() {
  const Pulse pulse{5e6, 0.9e6};
  const Recording recording{128, 5e6, 8e-6, pulse.frequency};
  const Axis frame = stepped_axis("frame", 16, 1 / 4e3, "s");
  Probe probe({-0.1, 0, 0.1});
  probe.experiment.scatterers = speckle(5000, 0.008, [](Point at) {
    return std::ranges::any_of(kVessels, [&](const Vessel& vessel) { return vessel.holds(at); }) ? 0.0 : 100.0;
  });
  const Samples tissue = time_samples(probe.experiment, pulse, recording);
  Samples samples;
  for (const double time : frame.coordinates) {
    probe.experiment.scatterers = blood_at(time);
    std::ranges::transform(time_samples(probe.experiment, pulse, recording), tissue, std::back_inserter(samples),
                           std::plus{});
  }
  Scan scan = record_complex({frame, probe.angle, probe.element, time_axis(recording)}, samples, 1);

  std::vector<Point> on_axes;
  std::vector<double> velocities;
  for (const Vessel& vessel : kVessels) {
    for (const double place : evenly(-0.005, 0.005, 21)) {
      on_axes.push_back(vessel.point_at(place, 0));
      velocities.push_back(-vessel.speed * std::sin(vessel.tilt));
    }
  }
  scan.beside = {sources("tx_direction", probe.directions, ""), positions("rx", probe.elements),
                 positions("scatterers", on_axes), list_of("velocity", "m/s", velocities)};
  return scan;
}

}  // namespace refocal::simulate::scenes
