#include "simulate/flow_camera.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace refocal::simulate {
namespace {

/// In pixels. Further out, the rings would be finer than two of them.
constexpr Index kRingsRadius = 100;
constexpr Index kRingsSide = 2 * kRingsRadius + 1;

}  // namespace

// A weak absorber at distance z adds -2a sin(pi r^2 / (wavelength z)) to the intensity, within an envelope that its
// size sets. Focusing gathers that into a dip of a pi envelope^2 / (wavelength z).
FlowCamera::FlowCamera() {
  constexpr double kZoneArea = 633e-9 * 0.004 / (kPitch * kPitch);
  constexpr double kEnvelope = 45;
  constexpr double kStrength = 0.85 * kZoneArea / (std::numbers::pi * kEnvelope * kEnvelope);
  for (Index y = -kRingsRadius; y <= kRingsRadius; ++y) {
    for (Index x = -kRingsRadius; x <= kRingsRadius; ++x) {
      const auto square = static_cast<double>(y * y + x * x);
      rings_.push_back(static_cast<float>(-2 * kStrength * std::sin(std::numbers::pi * square / kZoneArea) *
                                          std::exp(-square / (kEnvelope * kEnvelope))));
    }
  }
}

std::vector<std::uint16_t> FlowCamera::expose(Index frame) const {
  constexpr Index kParticles = 14;
  constexpr Index kLoop = kColumns + kRingsSide;
  constexpr float kLevel = 2000;
  std::vector<float> intensity(kRows * kColumns, 1);
  std::minstd_rand places;
  for (Index particle = 0; particle < kParticles; ++particle) {
    const Index row = (2 * particle + 1) * kRows / (2 * kParticles);
    // The flow is fastest in the middle of the channel.
    const Index drift = frame * 20 * row * (kRows - row) / (kRows * kRows);
    const Index left = (static_cast<Index>(places()) + drift) % kLoop - kRingsSide;
    const Index top = row - kRingsRadius;
    for (Index y = std::max<Index>(top, 0); y < std::min(top + kRingsSide, kRows); ++y) {
      for (Index x = std::max<Index>(left, 0); x < std::min(left + kRingsSide, kColumns); ++x)
        intensity[y * kColumns + x] += rings_[(y - top) * kRingsSide + x - left];
    }
  }
  std::minstd_rand noise(static_cast<unsigned>(frame) + 1);
  std::vector<std::uint16_t> counts;
  for (const float value : intensity) counts.push_back(static_cast<std::uint16_t>(kLevel * value) + noise() % 32);
  return counts;
}

}  // namespace refocal::simulate
