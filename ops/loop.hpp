#pragma once

#include "engine/graph/graph.hpp"

namespace refocal {

/// The last nodes of a graph, which make `end` of the placeholder `start`.
struct LoopBody {
  std::size_t first_node = 0;
  ArrayId start = 0;
  ArrayId end = 0;
  /// An array from before the body, which the body reads. If it is 0 throughout a chunk, the first round is enough, and
  /// the CPU skips the others. A GPU runs them, as the host would have to wait for it to know.
  std::optional<ArrayId> gate;
};

/// Replaces the body by that many rounds of it, of which the first starts from `initial`, and returns the last one's
/// result. For more than one round, `start` and `end` must be the same kind of array.
///
/// What does not depend on `start` is computed once. The rest becomes one step, through all rounds of which a chunk
/// stays on the device. Where a frame does not fit there, that step unfolds into the rounds in a row.
ArrayId close_loop(Graph& graph, const LoopBody& body, ArrayId initial, Index rounds);

}  // namespace refocal
