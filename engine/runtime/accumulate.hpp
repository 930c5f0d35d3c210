#pragma once

#include "engine/core/executor.hpp"
#include "engine/graph/step.hpp"

namespace refocal {

/// Says whether a partial result is the first or the last of its tile.
struct PartialPosition {
  bool first = false;
  bool last = false;
};

/// Joins one chunk's partial result into `totals`, on the host. They are doubles, so that a sum loses no more in many
/// chunks than in one, but 64-bit integers stay as they are. After the last partial result, the total replaces
/// `partial`. NaN propagates.
void accumulate(Accumulation accumulation, const ArraySpec& tile, PartialPosition position, std::byte* partial,
                double* totals, Executor& executor);

}  // namespace refocal
