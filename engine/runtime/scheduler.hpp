#pragma once

#include "engine/runtime/chunk_mover.hpp"
#include "engine/runtime/monitor.hpp"

namespace refocal {

/// The chunks of a pass that one call runs.
struct ChunkRange {
  /// Where to start; and afterwards, also after a failure, how many have been written.
  Index done = 0;
  Index end = 0;
  /// Asked between tiles of the output, whether to start no more.
  std::function<bool()> should_pause;
};

/// Runs one pass with its five phases overlapped. Whether it returns or throws, nothing is still running.
void run_pass(const Pass& pass, const PassBindings& bindings, const std::vector<Worker>& workers, Monitor& monitor,
              ChunkRange& range);

}  // namespace refocal
