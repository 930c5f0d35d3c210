#pragma once

#include "engine/core/executor.hpp"
#include "engine/core/runs.hpp"

namespace refocal {

/// Copies on all threads, since one core moves only a fraction of what PCIe does.
void host_copy(const Runs& runs, const std::byte* from, std::byte* to, Executor& executor);

}  // namespace refocal
