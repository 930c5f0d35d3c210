#pragma once

#include "engine/runtime/chunk_mover.hpp"
#include "engine/runtime/monitor.hpp"

namespace refocal {

/// The chunks of a pass that one call runs.
struct ChunkRange {
  /// The chunk to start from. Afterwards, even after a failure, it is the number of chunks that have been written.
  Index done = 0;
  Index end = 0;
  /// This is asked between tiles of the output. If it returns true, no more are started.
  std::function<bool()> should_pause;
};

/// Runs one pass with its five phases overlapped. Whether it returns or throws, nothing is still running.
void run_pass(const Pass& pass, const PassBindings& bindings, const std::vector<Worker>& workers, Monitor& monitor,
              ChunkRange& range);

}  // namespace refocal
