#pragma once

// Which part of an image's range of values is worth showing.

#include "preview/colour_scale.hpp"

namespace refocal {

/// An image's values, top row first. One that is not finite is a blank.
struct Levels {
  Index width = 0;
  Index height = 0;
  std::vector<double> values;
};

/// The values that leave out `percent` of the pixels at each end, so 0 gives the extremes and 50 the median. Both are 0
/// for an image of blanks.
ScaleLimits percentile_limits(const Levels& levels, double percent);

/// Percentiles, which ignore hot and dead pixels, widened so that the few bright points of a sparse image stand out.
ScaleLimits automatic_limits(const Levels& levels);

}  // namespace refocal
