#pragma once

// These functions tell what ulimit, a batch system, mpirun or a job object of Windows allows this process.

#include <bitset>
#include <optional>

#include "engine/core/index.hpp"

namespace refocal::platform {

/// The bytes that `ulimit -v` and `ulimit -d` let the process map once `threads` more have started, which may be below
/// 0. It returns nothing if neither is set.
std::optional<Index> address_space_left(Index threads = 0);

/// How many files the process may have open, unless that has no limit.
std::optional<Index> open_file_limit();

/// Has threads that start from now on share the heaps that there are, as each new one would take 64 MiB of addresses.
/// It may come too late in a process that has many threads.
void share_malloc_arenas();

/// Starts up to `count` idle threads together, ends them, and says how many there were. No table tells that, as the
/// limits are on all of a user's or a container's processes.
int count_startable_threads(int count);

/// Has a bit for each core, up to the most that Linux supports.
using CoreSet = std::bitset<8192>;

/// The cores on which this process may run.
CoreSet affinity_mask();

}  // namespace refocal::platform
