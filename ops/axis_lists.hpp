#pragma once

#include <numeric>
#include <vector>

#include "engine/core/array_spec.hpp"

namespace refocal {

/// `count` neighbouring axes, from `first` on.
inline std::vector<std::size_t> axis_run(std::size_t first, std::size_t count) {
  std::vector<std::size_t> axes(count);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

inline Shape extents_of(const Shape& shape, const std::vector<std::size_t>& axes) {
  Shape extents;
  for (const std::size_t axis : axes) extents.push_back(shape[axis]);
  return extents;
}

}  // namespace refocal
