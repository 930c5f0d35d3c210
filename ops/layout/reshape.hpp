#pragma once

#include "engine/graph/step.hpp"

namespace refocal {

/// Neighbouring axes of an array, and those of its reshaped copy that hold the same elements.
struct AxisGroup {
  /// Either may be empty, beside one axis of length 1.
  Interval from;
  Interval to;
};

/// Divides two shapes with equally many elements into as many groups as possible.
std::vector<AxisGroup> group_axes(const Shape& from, const Shape& to);

/// Copies an array of any type into another shape, in the same order. Chunks are cut along the first axis of each
/// group. If that is too little, the step unfolds into ones that each split or join only a short axis.
std::shared_ptr<const Step> make_reshape(const ArraySpec& input, const Shape& shape);

}  // namespace refocal
