#pragma once

#include "engine/core/executor.hpp"
#include "engine/graph/step.hpp"

namespace refocal {

/// Which of a tile's partial results this is.
struct PartialPosition {
  bool first = false;
  bool last = false;
};

/// Joins one chunk's partial result into `totals`, on the host. They are doubles, so that a sum loses no more in many
/// chunks than in one. On the last turn, the result replaces `partial`. NaN propagates.
void accumulate(Accumulation accumulation, const ArraySpec& tile, PartialPosition position, std::byte* partial,
                double* totals, Executor& executor);

}  // namespace refocal
