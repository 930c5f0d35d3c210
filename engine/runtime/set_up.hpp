#pragma once

// How passes are made ready on a device, for a job and for a stream alike.

#include "engine/planner/pass.hpp"
#include "engine/runtime/worker.hpp"

namespace refocal {

/// Compiles the passes' generated kernels, on all threads.
void compile_steps(const std::vector<const Pass*>& passes, Workspace& workspace);

/// Prepares the pass's steps, but for those that `prepared` has already.
Worker make_worker(const Pass& pass, Workspace& workspace, PreparedSteps& prepared);

}  // namespace refocal
