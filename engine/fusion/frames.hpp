#pragma once

// A step whose term is only an input, which it reads through a window of several taps, cuts that input into frames. The
// taps are the domain axis after the one that moves the window. Frames differ from a dense array only in their strides,
// so a generated kernel takes them for an input with one more axis.

#include <optional>
#include <vector>

#include "engine/graph/step.hpp"

namespace refocal {

struct Frames {
  /// The input's axis that is cut, and the domain's axis that counts the frames.
  std::size_t axis = 0;
  Index step = 1;

  /// Returns nothing for an input that is read element for element.
  static std::optional<Frames> of(const std::vector<AxisUse>& uses) {
    for (std::size_t axis = 0; axis < uses.size(); ++axis) {
      if (uses[axis].window.taps > 1) return Frames{axis, uses[axis].window.stride};
    }
    return std::nullopt;
  }

  /// The frames' strides within a dense block of the input.
  [[nodiscard]] Shape strides(const Shape& block) const {
    Shape result = dense_strides(block);
    const Index between_frames = result[axis] * step;
    result.insert(result.begin() + static_cast<Index>(axis), between_frames);
    return result;
  }
};

}  // namespace refocal
