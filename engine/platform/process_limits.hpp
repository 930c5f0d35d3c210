#pragma once

// What ulimit, a batch system or mpirun allows this process.

#include <bitset>
#include <optional>

#include "engine/core/index.hpp"

namespace refocal::platform {

/// The bytes that `ulimit -v` and `ulimit -d` let it map once `threads` more have started, which may be below 0.
/// Nothing if neither is set.
std::optional<Index> address_space_left(Index threads = 0);

/// Has threads that start from now on share the heaps that there are, as each new one would take 64 MiB of addresses.
/// It may come too late in a process that has many threads.
void share_malloc_arenas();

/// Starts up to `count` idle threads together, ends them, and says how many there were. No table tells that, as the
/// limits are on all of a user's or a container's processes.
int count_startable_threads(int count);

/// A bit for each of a machine's cores. Linux has no more than these.
using CoreSet = std::bitset<8192>;

/// The cores on which it may run.
CoreSet affinity_mask();

}  // namespace refocal::platform
