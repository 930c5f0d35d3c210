#pragma once

#include "engine/core/executor.hpp"
#include "stages/median/call.hpp"
#include "stages/median/network.hpp"

namespace refocal::median {

/// Filters a chunk on all threads. The network is interpreted, each operation for many columns at once.
template <class Real>
void run_network(Executor& executor, const SmallCall<Real>& call, const Network& network);

}  // namespace refocal::median
