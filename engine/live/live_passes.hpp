#pragma once

#include "engine/live/live_plan.hpp"

namespace refocal {

/// The frames of an endless array that may wait in a queue, beside its history, if that takes about this many bytes.
Index queue_frames(const ArraySpec& array, std::size_t axis, Index bytes);

/// Groups the nodes that read frames into passes, with chunks of at most half a queue of `queue_bytes`. Returns nothing
/// if a chunk of one frame exceeds the device's cap.
std::optional<std::vector<LivePass>> group_into_live_passes(const Flow& flow, const Limits& limits, Index queue_bytes);

}  // namespace refocal
