#pragma once

#include "engine/graph/graph.hpp"

namespace refocal {

/// How many samples are added at each end of an axis.
struct Margins {
  Index before = 0;
  Index after = 0;
};

/// Adds the steps that pad each axis of an array, whose type must suit make_reframe. With no margins there are none.
ArrayId add_padding(Graph& graph, ArrayId array, const std::vector<Margins>& margins, Boundary boundary);

}  // namespace refocal
