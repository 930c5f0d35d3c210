#pragma once

#include "engine/graph/operations.hpp"
#include "engine/runtime/workspace.hpp"

namespace refocal {

/// A device, with the operations of one pass.
struct Worker {
  Workspace* workspace = nullptr;
  Operations operations;
};

}  // namespace refocal
