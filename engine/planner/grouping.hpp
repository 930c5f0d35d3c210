#pragma once

#include "engine/planner/planner.hpp"

namespace refocal {

/// Each pass takes as many steps as fit, because every further pass is a round trip through the host. Nothing if some
/// step does not fit even alone.
std::optional<std::vector<Pass>> group_into_passes(const Graph& graph, const Limits& limits);

}  // namespace refocal
