#include "apps/refocal/doppler_scene.hpp"

#include <algorithm>
#include <array>

namespace refocal::app {
namespace {

using simulate::Point;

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

std::vector<simulate::Scatterer> still_tissue() {
  constexpr int kScatterers = 5000;
  constexpr double kStrength = 100;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> place(-0.008, 0.008);
  std::normal_distribution<double> strength(0, kStrength);
  std::vector<simulate::Scatterer> tissue;
  for (int i = 0; i < kScatterers; ++i) {
    const Point point{place(random), 0, 0.015 + place(random)};
    if (std::ranges::none_of(kVessels, [&](const Vessel& vessel) { return vessel.holds(point); }))
      tissue.push_back({point, strength(random)});
  }
  return tissue;
}

/// The seed is fixed, so each frame has the same cells.
std::vector<simulate::Scatterer> blood_at(double time) {
  constexpr int kCellsPerVessel = 800;
  std::mt19937 random(2);
  std::uniform_real_distribution<double> share(-1, 1);
  std::vector<simulate::Scatterer> blood;
  for (const Vessel& vessel : kVessels) {
    for (int i = 0; i < kCellsPerVessel; ++i) {
      const double across = share(random);
      const double along = Vessel::kHalfLength * share(random) + vessel.speed * (1 - across * across) * time;
      blood.push_back({vessel.point_at(along, Vessel::kRadius * across)});
    }
  }
  return blood;
}

}  // namespace

PointScan simulate_doppler() {
  constexpr Index kFrames = 16;
  constexpr double kFrameRate = 4e3;
  const simulate::Pulse pulse{5e6, 0.9e6};
  const simulate::Recording recording{128, 5e6, 8e-6, pulse.frequency};
  const Axis along{"element", "m", simulate::evenly(-9.45e-3, 9.45e-3, 64)};
  const Axis angle{"angle", "rad", {-0.1, 0, 0.1}};
  const Axis frame{"frame", "s", simulate::evenly(0, (kFrames - 1) / kFrameRate, kFrames)};
  std::vector<Point> elements;
  for (const double x : along.coordinates) elements.push_back({x});
  std::vector<Point> directions;
  simulate::Experiment experiment{{{1540}}};
  for (const double radians : angle.coordinates) {
    directions.push_back({std::sin(radians), 0, std::cos(radians)});
    for (const Point rx : elements) experiment.traces.push_back({.rx = rx, .tx_direction = directions.back()});
  }
  experiment.beam = [](double sine) { return std::exp(-sine * sine / (2 * 0.35 * 0.35)); };

  experiment.scatterers = still_tissue();
  const simulate::Samples tissue = time_samples(experiment, pulse, recording);
  simulate::Samples samples;
  for (const double time : frame.coordinates) {
    experiment.scatterers = blood_at(time);
    std::ranges::transform(time_samples(experiment, pulse, recording), tissue, std::back_inserter(samples),
                           std::plus{});
  }
  PointScan scan =
      record({{kFrames, std::ssize(directions), std::ssize(elements), recording.samples}, {Scalar::float32, true}},
             samples, 1, [](double part) { return static_cast<float>(part); });
  scan.axes = {frame, angle, along, time_axis(recording)};

  std::vector<Point> probes;
  std::vector<double> velocities;
  for (const Vessel& vessel : kVessels) {
    for (const double place : simulate::evenly(-0.005, 0.005, 21)) {
      probes.push_back(vessel.point_at(place, 0));
      velocities.push_back(-vessel.speed * std::sin(vessel.tilt));
    }
  }
  scan.geometry = {{"tx_direction", "", {std::ssize(directions), 1, 3}, simulate::coordinates_of(directions)},
                   positions("rx", elements),
                   positions("scatterers", probes),
                   {"velocity", "m/s", {std::ssize(velocities)}, velocities}};
  return scan;
}

}  // namespace refocal::app
