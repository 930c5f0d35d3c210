#pragma once

#include "engine/backends/fft.hpp"
#include "engine/graph/graph.hpp"

namespace refocal {

/// Adds unscaled transforms of a complex array. Forwards they start with the fastest axis and backwards they end with
/// it, so that a round trip on an array too large for the device saves a pass.
ArrayId add_transforms(Graph& graph, ArrayId array, std::vector<std::size_t> axes, FftKind kind);

}  // namespace refocal
