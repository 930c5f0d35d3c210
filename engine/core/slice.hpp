#pragma once

#include "engine/core/axis.hpp"

namespace refocal {

/// Evenly spaced samples of one of an array's axes.
struct Slice {
  std::size_t axis = 0;
  Index first = 0;
  Index step = 1;
  Index count = 0;
  /// Whether the slice takes one sample and removes the axis.
  bool dropped = false;
};

/// Returns slices that keep every axis whole and in order.
std::vector<Slice> whole_slices(const Shape& shape);

/// The axes that the slices keep, with their coordinates.
std::vector<Axis> slice_axes(const std::vector<Axis>& axes, const std::vector<Slice>& slices);

}  // namespace refocal
