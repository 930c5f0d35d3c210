#pragma once

#include <algorithm>

#include "engine/core/region.hpp"

namespace refocal {

/// Deals an array out among parts, in blocks along one axis. So neighbouring chunks of a run go to different parts.
struct BlockCyclic {
  Shape shape;
  std::size_t axis = 0;
  Index block = 1;
  Index parts = 1;

  /// Into fewer parts than `max`, if no axis is that long. The array has an axis, and is not empty.
  BlockCyclic(const ArraySpec& spec, Index most) : shape(spec.shape) {
    constexpr Index kBlockBytes = 4 * kMiB;
    parts = std::min(most, std::ranges::max(shape));
    while (shape[axis] < parts) ++axis;
    const Index slice_bytes = element_count(shape, axis + 1, shape.size()) * spec.dtype.bytes();
    block = std::clamp<Index>(kBlockBytes / slice_bytes, 1, shape[axis] / parts);
  }

  /// Those of full length that a part gets.
  [[nodiscard]] Index whole_blocks(Index part) const { return ceil_div(shape[axis] / block - part, parts); }

  /// The length of the short block that ends the array, if this part gets it.
  [[nodiscard]] Index remainder(Index part) const {
    return shape[axis] / block % parts == part ? shape[axis] % block : 0;
  }

  [[nodiscard]] Shape part_shape(Index part) const {
    Shape held = shape;
    held[axis] = whole_blocks(part) * block + remainder(part);
    return held;
  }
};

}  // namespace refocal
