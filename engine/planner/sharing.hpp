#pragma once

// How processes that have the same plan divide each pass. Each takes consecutive tiles of the output.

#include "engine/core/share.hpp"
#include "engine/planner/outline.hpp"

namespace refocal {

/// Empty for some, if the pass has fewer tiles than there are shares.
Interval chunks_of(const Pass& pass, const Share& share);

/// What those write of one of the pass's outputs, as a few boxes. Each chunk's part lies within one.
std::vector<Region> boxes_of(const Pass& pass, ArrayId output, const Share& share);

/// For each pass, those of the share's chunks that a process has to do if it starts at the checkpoint.
std::vector<Interval> chunks_left(const Plan& plan, const Share& share, const Checkpoint& start);

/// And how many it is spared.
Index chunks_spared(const Plan& plan, const Share& share, const Checkpoint& start);

/// The pass that makes an array which is stored.
const Pass& writer_of(const Plan& plan, ArrayId array);

}  // namespace refocal
