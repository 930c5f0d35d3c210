#pragma once

#include "pipeline/graph_builder.hpp"

namespace refocal {

/// Unwraps real phases of a working type over several axes, which are in ascending order. Each is moved by the whole
/// turns that bring it nearest to the surface whose steps best fit the wrapped ones (Ghiglia and Romero, 1994).
/// One round finds that surface unless samples are missing.
ArrayId add_least_squares_unwrap(GraphBuilder& builder, ArrayId phases, const std::vector<std::size_t>& axes,
                                 Index rounds);

}  // namespace refocal
