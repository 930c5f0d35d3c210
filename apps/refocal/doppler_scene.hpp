#pragma once

#include "apps/refocal/point_scan.hpp"

namespace refocal::app {

/// Blood that flows both ways in two vessels through still tissue, as data/doppler.toml expects it. Its geometry has
/// `scatterers` along the vessels' axes, and the true `velocity` towards the probe at each.
PointScan simulate_doppler();

}  // namespace refocal::app
