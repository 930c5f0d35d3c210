#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Takes the mean of each whole block of an array of a working type. There is a factor for each axis.
std::shared_ptr<const Step> make_block_mean(const ArraySpec& input, const Shape& factors);

}  // namespace refocal
