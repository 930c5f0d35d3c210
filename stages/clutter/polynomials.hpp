#pragma once

#include <vector>

#include "engine/core/index.hpp"

namespace refocal::clutter {

/// The polynomials of the orders 0 to count - 1 that are orthonormal over evenly spaced frames, as (count, frames).
std::vector<double> orthonormal_polynomials(Index count, Index frames);

}  // namespace refocal::clutter
