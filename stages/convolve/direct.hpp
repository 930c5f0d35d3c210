#pragma once

#include "stages/convolve/filter.hpp"

namespace refocal {

/// Sums tap by tap, in tiles.
std::shared_ptr<const Step> make_direct(Filter filter);

double direct_cost(const Filter& filter);

}  // namespace refocal
