#pragma once

#include "engine/graph/step.hpp"
#include "engine/runtime/workspace.hpp"

namespace refocal {

/// A device, with an operation for each node of one pass. Nodes that have the same step share one.
struct Worker {
  Workspace* workspace = nullptr;
  std::vector<std::shared_ptr<Operation>> operations;
};

}  // namespace refocal
