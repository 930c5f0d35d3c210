#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Pads the last axis of a real array with zeros at its end to `size`, which is even, and gives the size / 2 + 1 bins
/// of its unscaled forward transform.
std::shared_ptr<const Step> make_real_transform(const ArraySpec& input, Index size);

}  // namespace refocal
