#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Copies an array of any type, and makes an axis the two axes (frames, length). Frame i starts at sample i * step, and
/// only whole frames are kept, of which there must be one.
std::shared_ptr<const Step> make_framing(const ArraySpec& input, std::size_t axis, Index length, Index step);

}  // namespace refocal
