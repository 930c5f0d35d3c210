#pragma once

// Stages work on the last axes, but a colour image has its samples there. So does a stack of three or four frames that
// tifffile has saved. Only an input that names that axis is known to be one.

#include "pipeline/stage.hpp"

namespace refocal {

/// For a stage that is about to work on the last axes. Throws InputError if they end in colour.
void refuse_colour_last(const Value& stage, const Variable& input, const GraphBuilder& builder);

/// For an option that lists axes. Throws InputError if it counts to y or to x from the front, and the colour axis has
/// moved from before them. In the array that was saved, such a number meant another axis.
void refuse_place_of_planes(const Value& axes, const Variable& input, const GraphBuilder& builder);

/// Also throws InputError if the option has -1 or "auto", and the axes end in colour. A number that is counted from the
/// front may name that axis.
void refuse_colour_in(const Value& axes, const Variable& input, const GraphBuilder& builder);

}  // namespace refocal
