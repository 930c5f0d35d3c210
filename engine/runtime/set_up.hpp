#pragma once

// How passes are made ready on a device, for a job and for a stream alike.

#include <map>

#include "engine/planner/pass.hpp"
#include "engine/runtime/worker.hpp"

namespace refocal {

using PreparedSteps = std::map<const Step*, std::shared_ptr<Operation>>;

/// Compiles the passes' generated kernels, on all threads.
void compile_steps(const std::vector<const Pass*>& passes, Workspace& workspace);

/// Prepares the pass's steps, but for those that `prepared` has already.
Worker make_worker(const Pass& pass, Workspace& workspace, PreparedSteps& prepared);

/// Makes the plans that chunks of this one's shape need.
void reserve_for(const Coverage& chunk, const Worker& worker);

}  // namespace refocal
