#pragma once

#include "engine/planning/step.hpp"
#include "engine/runtime/workspace.hpp"

namespace refocal {

/// A device, with an operation for each node of one pass.
struct Worker {
  Workspace* workspace = nullptr;
  std::vector<std::unique_ptr<Operation>> operations;
};

}  // namespace refocal
