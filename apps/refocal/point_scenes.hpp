#pragma once

// The demo's scans of point scatterers, each as the pipeline of its name in data/ expects it.

#include "apps/refocal/point_scan.hpp"

namespace refocal::app {

/// Wires in water, and holes in the acrylic block below them.
PointScan simulate_ultrasound();

/// A rising spiral of beads in a bowl of elements.
PointScan simulate_tomography();

/// The outline of an aircraft on the ground, from a straight flight past it.
PointScan simulate_radar();

}  // namespace refocal::app
