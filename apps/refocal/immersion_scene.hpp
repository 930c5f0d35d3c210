#pragma once

#include "apps/refocal/point_scan.hpp"

namespace refocal::app {

/// A matrix capture through water of a round steel bar with side-drilled holes, as data/immersion.toml expects it.
PointScan simulate_immersion();

}  // namespace refocal::app
