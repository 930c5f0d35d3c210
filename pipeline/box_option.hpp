#pragma once

#include "pipeline/stage.hpp"

namespace refocal {

/// A required option for the sides of a box of samples. `what` starts its help.
Option box_option(std::string name, const std::string& what);

/// One item for each of the input's last axes: a list's own, or a lone value for each of the last two. Throws
/// InputError if the input has too few axes, or if a lone value would reach across colours.
std::vector<Value> for_last_axes(const Value& value, const Variable& input, const GraphBuilder& builder);

/// The box's side along each of the input's axes, which is 1 where the option gives none.
Shape read_box_sides(const Value& value, const Variable& input, const GraphBuilder& builder);

}  // namespace refocal
