#pragma once

#include "stages/convolve/filter.hpp"

namespace refocal {

/// Multiplies the spectra of overlapping blocks. Outputs in a block with a NaN or Inf are summed tap by tap instead.
std::shared_ptr<const Step> make_overlap_save(Filter filter);

double overlap_save_cost(const Filter& filter);

}  // namespace refocal
