#include "simulate/diffraction.hpp"
#include "simulate/random.hpp"
#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

/// The line integral of the attenuation through a ball with three dense grains and a void, turned about y.
double attenuation_at(Point at, double angle) {
  const auto through = [&](Point centre, double radius, double per_metre) {
    const Point turned{centre.x * std::cos(angle) + centre.z * std::sin(angle), centre.y};
    return per_metre * ball_thickness(at, turned, radius, 1e-6);
  };
  return through({}, 0.4e-3, 400) + through({0.1e-3, -0.18e-3, 0.15e-3}, 70e-6, 1500) +
         through({-0.15e-3, 0.2e-3, 0.1e-3}, 45e-6, 1500) + through({0.1e-3, 0.1e-3, 0.22e-3}, 25e-6, 1500) +
         through({0.05e-3, 0.03e-3, -0.17e-3}, 120e-6, -400);
}

/// The counts without a sample. A monochromator stripes the beam, and the scintillator has dust on it.
Image open_beam(const Camera& camera, Random& random) {
  std::vector<Point> dust(25);
  for (Point& grain : dust) grain = {random.uniform(-0.5e-3, 0.5e-3), random.uniform(-0.5e-3, 0.5e-3)};
  return camera.sample([&](Point at) {
    double counts = 2e4 * gaussian(at.y, 0.45e-3) * (1 + 0.1 * std::sin(at.y / 11e-6) + 0.08 * std::sin(at.y / 4.3e-6));
    for (const Point grain : dust) counts *= 1 - 0.5 * gaussian(distance(at, grain), 8e-6);
    return counts * (1 + random.normal(0.02));
  });
}

}  // namespace

Scan flat_field() {
  constexpr Index kCalibrationFrames = 8;
  const Camera camera{200, 5e-6};
  Random random;
  const Image beam = open_beam(camera, random);
  const Image offsets = camera.sample([&](Point) { return 400 + random.normal(20); });
  const auto expose = [&](const auto& transmission_at, std::vector<double>& frames) {
    for (std::size_t pixel = 0; pixel < beam.size(); ++pixel)
      frames.push_back(
          std::round(offsets[pixel] + random.normal(3) + random.photons(beam[pixel] * transmission_at(pixel))));
  };
  Reading dark{"dark", "", {kCalibrationFrames, camera.side, camera.side}};
  Reading flat{"flat", "", dark.shape};
  for (Index frame = 0; frame < kCalibrationFrames; ++frame) {
    expose([](std::size_t) { return 0; }, dark.values);
    expose([](std::size_t) { return 1; }, flat.values);
  }
  std::vector<Axis> axes = camera.axes();
  axes.insert(axes.begin(), stepped_axis("angle", 12, kTwoPi / 24, "rad"));
  Reading truth{"truth", "", lengths_of(axes)};
  std::vector<double> projections;
  for (const double angle : axes.front().coordinates) {
    const Image attenuation = camera.sample([&](Point at) { return attenuation_at(at, angle); });
    expose([&](std::size_t pixel) { return std::exp(-attenuation[pixel]); }, projections);
    truth.values.insert(truth.values.end(), attenuation.begin(), attenuation.end());
  }
  Scan scan = record(axes, projections, Scalar::uint16);
  scan.beside = {dark, flat, truth};
  return scan;
}

Scan paganin() {
  constexpr double kWavelength = 62e-12;
  constexpr double kDelta = 6e-7;
  constexpr double kMu = 60;
  const Camera camera{256, 2e-6};
  const Image thickness = camera.sample([](Point at) {
    const auto ball = [&](Point centre, double radius) { return ball_thickness(at, centre, radius, 1.2e-6); };
    // The largest has a bubble in it.
    return ball({-70e-6, -60e-6}, 110e-6) - ball({-95e-6, -80e-6}, 35e-6) + ball({60e-6, 50e-6}, 75e-6) +
           ball({-90e-6, 140e-6}, 45e-6) + ball({140e-6, -120e-6}, 28e-6);
  });
  Samples object;
  for (const double metres : thickness)
    object.push_back(std::exp(-metres * std::complex(kMu / 2, kTwoPi * kDelta / kWavelength)));
  Scan scan = camera.record_intensity(FreeSpace(camera, kWavelength, 0.02).propagate(object), 2e5);
  scan.beside = {camera.array("truth", "m", thickness)};
  return scan;
}

}  // namespace refocal::simulate::scenes
