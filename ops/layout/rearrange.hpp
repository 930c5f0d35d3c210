#pragma once

#include "engine/core/slice.hpp"
#include "engine/graph/step.hpp"

namespace refocal {

/// Copies an array of any type. There is a slice for each of its axes, in the order that the result is to have.
std::shared_ptr<const Step> make_rearrange(std::string name, const ArraySpec& input, const std::vector<Slice>& slices);

/// Copies an array into one that also has these axes, each of length 1.
std::shared_ptr<const Step> make_insert_axes(const ArraySpec& input, const std::vector<std::size_t>& axes);

/// Makes an axis of length 2 the real and imaginary parts.
std::shared_ptr<const Step> make_join_parts(const ArraySpec& input, std::size_t axis);

std::shared_ptr<const Step> make_real_part(const ArraySpec& input);

}  // namespace refocal
