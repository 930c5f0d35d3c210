#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Adds whole turns to real phases, so that no step along the axis exceeds half a turn.
std::shared_ptr<const Step> make_unwrap_lines(const ArraySpec& phases, std::size_t axis);

}  // namespace refocal
