#pragma once

// Follows an endless axis through a graph, by its steps' signatures.

#include "engine/core/error.hpp"
#include "engine/graph/graph.hpp"
#include "engine/live/endless.hpp"
#include "engine/live/pace.hpp"

namespace refocal {

/// A step cannot run before the stream has ended. The message goes on from the name of the step or its stage.
class NeedsTheEnd : public InputError {
 public:
  using InputError::InputError;
};

/// What a node does with the frames of a stream.
struct NodeFlow {
  enum class Kind : std::uint8_t {
    once,    ///< It reads no endless array.
    frames,  ///< It makes frames of frames.
    head,    ///< It picks a fixed number of early frames.
    total    ///< It accumulates all frames.
  };

  Kind kind = Kind::once;
  /// The axis of its domain along which frames come.
  std::size_t axis = 0;
  Pace pace;
  bool is_positional = false;

  /// Whether it makes each frame from the same frame of its inputs, wherever that lies.
  [[nodiscard]] bool is_plain() const { return kind == Kind::frames && pace.is_pointwise() && !is_positional; }
};

/// When an array's frames come, or the whole of an array that is not endless.
struct ArrayFlow {
  std::optional<std::size_t> axis;
  /// After n frames of the main input, an endless array has between rate·n − lag and rate·n + lead.
  double rate = 1;
  double lag = 0;
  double lead = 0;
  /// Any other array is known after this many frames of the main input, which is infinite if it needs the end.
  double known_after = 0;
  /// The nodes before it that are not plain. Arrays with the same ones come at the same times.
  std::set<std::size_t> delays;
};

struct Flow {
  /// Steps that can only take frames in parts have been unfolded. The inputs keep their ids.
  Graph graph;
  std::vector<NodeFlow> nodes;
  /// Good for the ids of both graphs.
  std::vector<ArrayFlow> arrays;
};

/// Throws NeedsTheEnd.
Flow trace_flow(const Graph& graph, const Endless& endless);

}  // namespace refocal
