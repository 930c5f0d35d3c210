#pragma once

// A frame lies in a uniform background. Propagation leaves that as it is, so it is subtracted before and added back
// after.

#include "engine/graph/graph.hpp"

namespace refocal {

/// Adds a step that gives the complex mean of each frame's border. The frames (..., y, x) have a working type and at
/// least two samples.
ArrayId add_border_mean(Graph& graph, ArrayId frames);

/// These subtract and add one level for each frame. The levels have the frames' leading axes.
ArrayId subtract_background(Graph& graph, ArrayId frames, ArrayId levels);
ArrayId restore_background(Graph& graph, ArrayId frames, ArrayId levels);

}  // namespace refocal
