#pragma once

#include "stages/focus/stolt/migration.hpp"

namespace refocal::stolt {

/// How many traces of zeros keep every echo from wrapping round into the image, along an axis with this spacing.
double traces_to_pad(const Scan& scan, double spacing);

}  // namespace refocal::stolt
