#pragma once

// The demo's scans of point scatterers, each as the pipeline of its name in data/ expects it.

#include "engine/core/axis.hpp"

namespace refocal::app {

struct PointScan {
  ArraySpec spec;
  std::vector<std::byte> samples;
  std::vector<Axis> axes;
  /// What the pipeline needs of the geometry, and `scatterers`: where the points were put.
  std::vector<Reading> geometry;
};

/// Wires in water, and holes in the acrylic block below them.
PointScan simulate_ultrasound();

/// A rising spiral of beads in a bowl of elements.
PointScan simulate_tomography();

/// The outline of an aircraft on the ground, from a straight flight past it.
PointScan simulate_radar();

}  // namespace refocal::app
