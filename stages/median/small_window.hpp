#pragma once

#include "engine/graph/step.hpp"

namespace refocal::median {

/// Whether a window with these sides is best filtered by a sorting network.
bool is_small(const Shape& sides);

/// Filters a real array of a working type. The window has a side for each axis, and must be small.
std::shared_ptr<const Step> make_small_median(const ArraySpec& input, const Shape& sides, Boundary boundary,
                                              double threshold);

}  // namespace refocal::median
