#pragma once

// A simulated scan as the demo stores it, and what its scenes use to make one.

#include <random>

#include "engine/core/axis.hpp"
#include "simulate/echoes.hpp"

namespace refocal::app {

struct PointScan {
  ArraySpec spec;
  std::vector<std::byte> samples;
  std::vector<Axis> axes;
  /// What the pipeline needs of the geometry, and `scatterers`: where the points were put.
  std::vector<Reading> geometry;
};

/// Adds noise of this standard deviation, and stores what `digitise` makes of each part that the type has.
template <class Digitise>
PointScan record(const ArraySpec& spec, const simulate::Samples& samples, double noise, const Digitise& digitise) {
  PointScan scan{spec};
  std::mt19937 random;
  std::normal_distribution<double> hiss(0, noise);
  const auto store = [&](double part) {
    const auto stored = digitise(part + hiss(random));
    const auto* const bytes = reinterpret_cast<const std::byte*>(&stored);
    scan.samples.insert(scan.samples.end(), bytes, bytes + sizeof stored);
  };
  for (const std::complex<double> sample : samples) {
    store(sample.real());
    if (spec.dtype.complex) store(sample.imag());
  }
  return scan;
}

inline Reading positions(const char* name, const std::vector<simulate::Point>& points) {
  return {name, "m", {std::ssize(points), 3}, simulate::coordinates_of(points)};
}

inline Axis time_axis(const simulate::Recording& recording) {
  return {"t", "s",
          simulate::evenly(recording.start_time, recording.time_of(recording.samples - 1), recording.samples)};
}

inline simulate::Experiment with_scatterers(simulate::Medium medium, const std::vector<simulate::Point>& points) {
  simulate::Experiment experiment{std::move(medium)};
  for (const simulate::Point point : points) experiment.scatterers.push_back({point});
  return experiment;
}

}  // namespace refocal::app
