#pragma once

#include "stages/convolve/filter.hpp"

namespace refocal {

/// Overlap-save for a filter of three axes. What blocks repeat there grows with the cube of the overlap, so they are as
/// long as each chunk allows.
std::shared_ptr<const Step> make_volume_overlap_save(Filter filter);

}  // namespace refocal
