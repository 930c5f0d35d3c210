#pragma once

// A chunk is a box in the domain of a pass's last step. These functions follow it back through the steps before.

#include <optional>
#include <vector>

#include "engine/planning/graph.hpp"

namespace refocal {

/// What one chunk covers of each node's domain and of each array.
struct Coverage {
  std::vector<Region> nodes;
  std::vector<Region> arrays;
};

/// The chunk may be smaller than the domain only along axes for which trace_cut succeeds.
Coverage cover(const Graph& pass, const Region& chunk);

/// Regions as large as `cover` gives for any chunk up to this shape. Only their sizes have meaning.
Coverage cover_at_most(const Graph& pass, const Shape& tile);

/// What a cut along one axis does to a pass.
struct Cut {
  /// Whether each node's and each array's region depends on where the cut falls.
  std::vector<bool> moves_node;
  std::vector<bool> moves_array;
  /// The most samples that neighbouring chunks both read.
  Index halo = 0;
  /// The longest that any step asks for.
  Index worthwhile = 1;
};

/// Nothing if the pass cannot be cut along this axis of its last step.
std::optional<Cut> trace_cut(const Graph& pass, std::size_t axis);

}  // namespace refocal
