#pragma once

#include <map>
#include <memory>
#include <set>

#include "engine/graph/step.hpp"

namespace refocal {

/// What a graph's signatures do not say of an axis without an end. The graph gives that axis a nominal length, and
/// the stages that would depend on it note here what they mean instead.
struct Endless {
  using Steps = std::set<std::shared_ptr<const Step>>;

  /// The endless axis of each array that no step makes: the main input, and the start of a loop's body.
  std::map<ArrayId, std::size_t> roots;
  /// Steps that pick some early frames, and no more however many follow.
  Steps heads;
  /// Steps that accumulate all frames, and do not depend on how many there are.
  Steps totals;
  /// Steps that must be told a frame's true index. The others may see it moved by whole periods.
  Steps positional;
  /// Inputs of one float64, each of which becomes the number of frames that one of the `totals` has seen.
  std::map<ArrayId, std::shared_ptr<const Step>> counts;
  /// How many of the graph's last outputs are only kept for the end, so that they may stay on the device.
  std::size_t kept_outputs = 0;
};

}  // namespace refocal
