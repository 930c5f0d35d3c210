#pragma once

#include "engine/graph/graph.hpp"

namespace refocal::median {

/// The samples that any window may have.
inline constexpr Index kMaxWindow = Index{1} << 24;

/// Adds the steps that pad a real array of a working type, and filter it. The window has a side for each axis.
ArrayId add_large_median(Graph& graph, ArrayId array, const Shape& sides, Boundary boundary, double threshold);

}  // namespace refocal::median
