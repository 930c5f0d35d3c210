#pragma once

// Processes that have the same plan divide each pass among them. Each takes consecutive tiles of the output.

#include "engine/core/share.hpp"
#include "engine/planner/outline.hpp"

namespace refocal {

/// A share's chunks of a pass. Some shares get none if there are more shares than tiles.
Interval chunks_of(const Pass& pass, const Share& share);

/// What a share writes of one of the pass's outputs, as a few boxes. No chunk straddles two boxes.
std::vector<Region> boxes_of(const Pass& pass, ArrayId output, const Share& share);

/// For each pass, those of the share's chunks that a process has to do if it starts at the checkpoint.
std::vector<Interval> chunks_left(const Plan& plan, const Share& share, const Checkpoint& start);

/// How many of the share's chunks a process need not do if it starts at the checkpoint.
Index chunks_spared(const Plan& plan, const Share& share, const Checkpoint& start);

/// The pass that makes an array which is stored.
const Pass& writer_of(const Plan& plan, ArrayId array);

}  // namespace refocal
