#pragma once

// The uniform background in which a frame lies. Propagation leaves it as it is, so it is taken off and put back.

#include "engine/graph/graph.hpp"

namespace refocal {

/// From frames (..., y, x) of a working type and at least two samples to the complex mean of each one's border.
ArrayId add_border_mean(Graph& graph, ArrayId frames);

/// The levels have the first axes of the frames.
ArrayId subtract_background(Graph& graph, ArrayId frames, ArrayId levels);
ArrayId restore_background(Graph& graph, ArrayId frames, ArrayId levels);

}  // namespace refocal
