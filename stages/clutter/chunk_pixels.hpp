#pragma once

#include "engine/graph/step.hpp"

namespace refocal::clutter {

/// Asks for chunks of at least this many pixels, which lie along the domain's axes from `first_axis` on.
inline void ask_for_pixels(Signature& signature, std::size_t first_axis, Index pixels) {
  for (std::size_t axis = signature.domain.size(); axis-- > first_axis;) {
    signature.domain[axis].worthwhile = pixels;
    pixels = ceil_div(pixels, signature.domain[axis].extent);
  }
}

}  // namespace refocal::clutter
