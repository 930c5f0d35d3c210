#include <algorithm>

#include "engine/platform/tbb_executor.hpp"
#include "simulate/diffraction.hpp"
#include "simulate/random.hpp"
#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

/// The share of the amplitude that passes at a radius in half-widths of the frame: spokes inside a ring of dots.
double spoke_target(double radius, double angle) {
  constexpr double kOpaque = 0.1;
  constexpr Index kDots = 24;
  if (radius < 0.55) return std::sin(18 * angle) > 0 ? kOpaque : 1;
  const double dots = angle * kDots / kTwoPi;
  const Index dot = std::lround(dots);
  const double from_dot = distance({radius, 0.75 * (dots - static_cast<double>(dot)) * kTwoPi / kDots}, {0.75});
  return from_dot < 0.012 + 0.002 * static_cast<double>(floor_mod(dot, kDots)) ? kOpaque : 1;
}

/// Discs and rods that grow in size, and pass a fifth of the amplitude.
double discs_and_rods(Point at) {
  double covered = 0;
  for (const double step : evenly(-2, 2, 5)) {
    const double x = 60e-6 * step;
    covered += soft_edge(11e-6 + 2.5e-6 * step - distance(at, {x, -60e-6}), 1e-6);
    covered += soft_edge(5e-6 + 1e-6 * step - distance(at, {x, std::clamp(at.y, 10e-6, 90e-6)}), 1e-6);
  }
  return 1 - 0.8 * covered;
}

/// The dimpled disc that Evans and Fung fitted to red cells.
double red_cell_thickness(Point at, Point centre) {
  constexpr double kRadius = 3.9e-6;
  const double square = std::min(std::pow(distance(at, centre) / kRadius, 2), 1.0);
  return ball_thickness(at, centre, kRadius, 0.12e-6) / (2 * kRadius) * (0.81 + (7.83 - 4.39 * square) * square) * 1e-6;
}

}  // namespace

Scan hologram() {
  constexpr Index kFrames = 32;
  const Camera camera{512, 3.45e-6};
  const FreeSpace air(camera, 633e-9, 0.012);
  const Samples polar = camera.sample(
      [&](Point at) { return std::complex(distance(at, {}) / (256 * camera.pitch), std::atan2(at.y, at.x)); });
  Scan scan{.axes = camera.axes()};
  scan.axes.insert(scan.axes.begin(), stepped_axis("frame", kFrames));
  scan.spec = {lengths_of(scan.axes), {Scalar::float32, true}};
  scan.samples.resize(scan.spec.bytes());
  make_tbb_executor(available_threads())->parallel_for(kFrames, [&](Index frame) {
    Samples target;
    for (const std::complex<double> at : polar)
      target.emplace_back(spoke_target(at.real(), at.imag() + 0.02 * static_cast<double>(frame)));
    const Scan one = record_complex(camera.axes(), air.propagate(target), 0.15, frame);
    std::ranges::copy(one.samples, scan.samples.begin() + frame * one.spec.bytes());
  });
  return scan;
}

Scan twin_image() {
  const Camera camera{256, 2e-6};
  const Image object = camera.sample(discs_and_rods);
  Scan scan = camera.record_intensity(FreeSpace(camera, 532e-9, 1e-3).propagate({object.begin(), object.end()}), 2e4);
  scan.beside = {camera.array("truth", "", object)};
  return scan;
}

Scan point_source() {
  constexpr double kWavelength = 405e-9;
  constexpr double kSpeckSize = 2e-6;
  // Each speck absorbs with a Gaussian profile of that standard deviation.
  constexpr double kSpeckArea = 0.8 * kTwoPi * kSpeckSize * kSpeckSize;
  const Camera camera{400, 5e-6};
  const Point pinhole{0, 0, -0.02};
  std::vector<Point> specks = spiral(120e-6, 0, 44);
  for (Point& speck : specks) speck.z = -0.016;
  // The sum of the spherical waves from the pinhole and from each speck, over that from the pinhole.
  const Samples field = camera.sample([&](Point at) {
    const double direct = distance(pinhole, at);
    std::complex<double> sum = 1;
    for (const Point speck : specks) {
      const double in = distance(pinhole, speck);
      const double out = distance(speck, at);
      const double deflection =
          distance({speck.x / in, speck.y / in}, {(at.x - speck.x) / out, (at.y - speck.y) / out});
      const double strength = kSpeckArea / kWavelength * gaussian(deflection, kWavelength / (kTwoPi * kSpeckSize));
      sum += std::polar(strength * direct / (in * out), kTwoPi * ((in + out - direct) / kWavelength + 0.25));
    }
    return sum;
  });
  Scan scan = camera.record_intensity(field, 5e4);
  scan.beside = {positions("scatterers", specks)};
  return scan;
}

Scan off_axis() {
  constexpr double kRadiansPerMetre = kTwoPi * 0.06 / 633e-9;
  const Camera camera{256, 0.11e-6};
  const std::vector<Point> cells{{-7e-6, -7e-6}, {3e-6, -8e-6}, {-1e-6, 0.5e-6}, {8e-6, 2e-6}, {-7.5e-6, 7.5e-6}};
  const auto phase_at = [&](Point at) {
    double phase = 0;
    for (const Point cell : cells) phase += kRadiansPerMetre * red_cell_thickness(at, cell);
    return phase;
  };
  Random random;
  const auto expose = [&](bool has_cells) {
    return camera.sample([&](Point at) {
      // The reference beam is tilted, the objective curves the wavefront, and the light fades towards the corners.
      const double tilt = kTwoPi * (0.17 * at.y + 0.2 * at.x) / camera.pitch;
      const double curve = std::pow(distance(at, {2e-6, -3e-6}) / 9e-6, 2);
      const double light = 2000 * gaussian(distance(at, {}), 18e-6);
      return random.photons(light * (1 + 0.8 * std::cos(tilt + curve + (has_cells ? phase_at(at) : 0))));
    });
  };
  Scan scan = record(camera.axes(), expose(true), Scalar::uint16);
  scan.beside = {camera.array("reference", "", expose(false)), camera.array("truth", "rad", camera.sample(phase_at))};
  return scan;
}

Scan cell_phase() {
  constexpr double kWavelength = 647e-9;
  const Camera camera{200, 0.139e-6};
  // A round cell, and its nucleus and two nucleoli, each with the index by which it exceeds what lies round it.
  const Image phase = camera.sample([](Point at) {
    const auto path = [&](Point centre, double radius, double index) {
      return index * ball_thickness(at, centre, radius, 0.15e-6);
    };
    return kTwoPi / kWavelength *
           (path({}, 9e-6, 0.04) + path({1.5e-6, -1e-6}, 4.5e-6, 0.015) + path({0, -2e-6}, 1.2e-6, 0.05) +
            path({3e-6, 0.5e-6}, 0.9e-6, 0.05));
  });
  Samples object;
  for (const double radians : phase) object.push_back(std::polar(1.0, radians));
  Scan scan = record_complex(camera.axes(), FreeSpace(camera, kWavelength / 1.3333, 3e-6).propagate(object), 0.01);
  scan.beside = {camera.array("truth", "rad", phase)};
  return scan;
}

}  // namespace refocal::simulate::scenes
