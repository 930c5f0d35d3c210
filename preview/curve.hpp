#pragma once

// The line plot of a signal or a spectrum.

#include "preview/margin.hpp"

namespace refocal {

/// In a plot that may have no side longer than `longest_side`.
Index curve_width(Index longest_side);

/// `spans` has the lowest and the highest value in each of the bins of `across`, so that no peak is lost between
/// pixels. NaN leaves a gap in the line. Values beyond the limits are drawn at them.
Picture draw_curve(const std::vector<ScaleLimits>& spans, const Ruler& across, const Bins& bins,
                   const ValueAxis& values);

}  // namespace refocal
