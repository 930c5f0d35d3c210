#pragma once

// What a stage needs in order to work along the endless axis of a stream. Most need nothing, as their steps' signatures
// say enough.

#include "engine/core/error.hpp"
#include "pipeline/graph_builder.hpp"

namespace refocal {

/// A stage cannot be part of a stream, however long that is.
class StreamRefusal : public InputError {
 public:
  using InputError::InputError;
};

/// The array's endless axis, if it has one. The graph gives that a nominal length, and lists two of its coordinates.
std::optional<std::size_t> endless_axis(ArrayId array, const GraphBuilder& builder);

/// Notes that the steps from `first_node` on read their chunks' positions along an endless axis.
void mark_positional(std::size_t first_node, GraphBuilder& builder);

/// Notes that the last step accumulates all of a stream's frames.
void mark_total(GraphBuilder& builder);

/// A float64 that becomes the number of frames which the last step, a total, has seen when the stream ends.
ArrayId add_frame_count(GraphBuilder& builder);

/// Picks these frames of an endless array, and lets the later ones pass.
ArrayId add_head(ArrayId array, Interval frames, Index step, GraphBuilder& builder);

}  // namespace refocal
