#pragma once

#include "engine/runtime/chunk_mover.hpp"
#include "engine/runtime/monitor.hpp"

namespace refocal {

/// Runs one pass with its five phases overlapped. Whether it returns or throws, nothing is still running.
void run_pass(const Pass& pass, const PassBindings& bindings, Workspace& workspace, Monitor& monitor);

}  // namespace refocal
