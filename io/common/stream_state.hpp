#pragma once

#include "engine/core/index.hpp"

namespace refocal {

/// What the result of a stream records of its course.
struct StreamState {
  /// The frames of the input that went through the pipeline, and those that were dropped on request.
  Index taken = 0;
  Index dropped = 0;
  /// Whether the stream has ended in order, so that nothing more will come.
  bool is_closed = false;

  bool operator==(const StreamState&) const = default;
};

}  // namespace refocal
