#pragma once

#include "engine/planning/step.hpp"

namespace refocal {

/// Evenly spaced samples of one of an array's axes.
struct Slice {
  std::size_t axis = 0;
  Index first = 0;
  Index step = 1;
  Index count = 0;
  /// The result lacks the axis, of which it takes one sample.
  bool dropped = false;
};

/// Each axis whole, and in order.
std::vector<Slice> whole_slices(const Shape& shape);

/// Copies an array of any type. There is a slice for each of its axes, in the order that the result is to have.
std::shared_ptr<const Step> make_rearrange(std::string name, const ArraySpec& input, const std::vector<Slice>& slices);

/// Makes an axis of length 2 the real and imaginary parts.
std::shared_ptr<const Step> make_join_parts(const ArraySpec& input, std::size_t axis);

std::shared_ptr<const Step> make_real_part(const ArraySpec& input);

}  // namespace refocal
