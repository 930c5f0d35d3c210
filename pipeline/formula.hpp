#pragma once

// A stage writes its element-wise mathematics in the language of `map`. It then needs no kernel, and fuses as a map
// does.

#include "pipeline/graph_builder.hpp"

namespace refocal {

using FormulaArrays = std::vector<std::pair<std::string, ArrayId>>;

/// Adds the steps for an expression of x and of the named arrays, and returns its result. The arrays must have x's
/// precision, in which it computes.
ArrayId add_formula(GraphBuilder& builder, const std::string& expression, ArrayId x, const FormulaArrays& others = {});

/// The mean over some axes, which stay with a length of 1, so that it broadcasts in a formula.
ArrayId add_mean(GraphBuilder& builder, ArrayId array, const std::vector<std::size_t>& axes);

}  // namespace refocal
