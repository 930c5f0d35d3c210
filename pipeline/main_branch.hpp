#pragma once

// If a stream is too short for its whole pipeline, Ending::lower gives only the stages that the main output comes from.

#include <limits>

#include "pipeline/ending.hpp"

namespace refocal {

/// The cut of any other stage then.
inline constexpr ArrayId kLeftOut = std::numeric_limits<ArrayId>::max();

}  // namespace refocal
