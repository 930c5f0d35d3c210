#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/index.hpp"

namespace refocal {

/// How far apart the distances of a scan lie. Far away the depth of focus grows with the square of the distance.
struct ScanSpacing {
  double finest = 0;
  double coarsest = 0;
  double growth = 0;

  [[nodiscard]] REFOCAL_HD double at(double distance) const {
    const double depth_of_focus = std::abs(distance) * std::min(growth * std::abs(distance), 0.25);
    return std::min(std::max(depth_of_focus, finest), coarsest);
  }
};

/// One distance to try for each frame. By default it is the frame's best so far.
struct Trial {
  /// If true, the trial lies `steps` scan spacings from the frame's best distance so far. Otherwise it lies at
  /// `distance`.
  bool relative = true;
  double distance = 0;
  double steps = 0;
  ScanSpacing spacing;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  [[nodiscard]] REFOCAL_HD double for_frame(const double* best, Index frame) const {
    return relative ? std::min(std::max(best[frame] + steps * spacing.at(best[frame]), low), high) : distance;
  }
};

}  // namespace refocal
