#pragma once

// How many frames a stream's closing run is lowered for.

#include <set>

#include "pipeline/ending.hpp"

namespace refocal {

struct ClosingLength {
  Index frames = 0;
  /// Otherwise the run has only the main output.
  bool is_whole = false;
};

/// A length at which a run's cuts are the arrays that were kept. It is `frames` but for those that the stream leaves
/// over and a run would refuse, such as one without its partner. Throws InputError if there is none.
ClosingLength find_closing_length(Index frames, const std::set<Index>& periods, const Ending& ending,
                                  const std::vector<std::shared_ptr<Source>>& frames_kept);

/// A run on the start of a stream.
struct StreamStart {
  Index frames = 0;
  /// How many frames it reads of each array that is kept.
  Shape kept;
};

/// The longest start, to within a period and of `frames` at most, that reads no more of each array than is `available`.
/// It has no frames if every such run is refused.
StreamStart longest_start(Index frames, Index period, const Ending& ending, const Shape& available);

}  // namespace refocal
