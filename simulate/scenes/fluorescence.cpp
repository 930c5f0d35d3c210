#include "simulate/camera.hpp"
#include "simulate/random.hpp"
#include "simulate/scenes.hpp"

namespace refocal::simulate::scenes {
namespace {

constexpr Index kSlices = 24;
constexpr Index kStackSide = 112;
/// The point-spread function reaches this many voxels each way.
constexpr Index kBlurReach = 7;

/// The photons that each voxel sends: two wavy filaments that cross, and pairs of beads 4 to 8 pixels apart.
std::vector<double> fluorophores() {
  std::vector<double> stack(kSlices * kStackSide * kStackSide);
  const auto add = [&](double z, double y, double x, double photons) {
    stack.at((std::lround(z) * kStackSide + std::lround(y)) * kStackSide + std::lround(x)) += photons;
  };
  for (const double x : evenly(10, 101, 2000)) {
    for (const double side : {-1, 1})
      add(12 + side * (x - 56) / 30, 26 + side * (3 + x / 12) * std::sin(x / 9), x, 500);
    for (const double side : {-1, 1}) add(12, 58 + side * (x + 20) / 24, x, 500);
  }
  for (const double gap : evenly(4, 8, 5)) {
    for (const double y : {84.0, 84 + gap}) add(12, y, 56 + 20 * (gap - 6), 6e4);
  }
  return stack;
}

}  // namespace

Scan deconvolution() {
  constexpr Index kBlurSide = 2 * kBlurReach + 1;
  // A confocal spot is nearly Gaussian. Its standard deviation is 2 voxels here: 100 nm across, and 280 nm in depth.
  Reading psf{"psf", "", {kBlurSide, kBlurSide, kBlurSide}};
  std::vector<Index> offsets;
  for (Index z = -kBlurReach; z <= kBlurReach; ++z) {
    for (Index y = -kBlurReach; y <= kBlurReach; ++y) {
      for (Index x = -kBlurReach; x <= kBlurReach; ++x) {
        psf.values.push_back(gaussian(std::sqrt(z * z + y * y + x * x), 2) / std::pow(kTwoPi * 4, 1.5));
        offsets.push_back((z * kStackSide + y) * kStackSide + x);
      }
    }
  }
  const std::vector<double> truth = fluorophores();
  std::vector<double> counts(truth.size());
  for (Index voxel = 0; voxel < std::ssize(truth); ++voxel) {
    if (truth[voxel] == 0) continue;
    for (std::size_t tap = 0; tap < offsets.size(); ++tap)
      counts.at(voxel + offsets[tap]) += truth[voxel] * psf.values[tap];
  }
  Random random;
  for (double& count : counts) count = random.photons(count) + 100 + random.normal(1.5);

  std::vector<Axis> axes = Camera{kStackSide, 50e-9}.axes();
  axes.insert(axes.begin(), stepped_axis("z", kSlices, 140e-9, "m"));
  Scan scan = record(axes, counts, Scalar::uint16);
  scan.beside = {psf, {"truth", "", scan.spec.shape, truth}};
  return scan;
}

}  // namespace refocal::simulate::scenes
