#pragma once

#include <map>
#include <vector>

#include "engine/planner/cut.hpp"

namespace refocal {

/// What one chunk covers of each node's domain and of each array.
struct Coverage {
  std::vector<Region> nodes;
  std::vector<Region> arrays;
  /// What a node reads, and what a sink gets, where that may be less than the chunk has of the array.
  std::map<Argument, Region> cropped;
  std::map<ArrayId, Region> trimmed;

  /// What the chunk reads of one of the pass's inputs, or writes of one of its outputs.
  [[nodiscard]] const Region& transferred(ArrayId array) const;
};

/// The chunk may be smaller than the last step's domain only along axes that have a cut.
Coverage cover(const Graph& pass, const Cuts& cuts, const Region& chunk);

/// Regions as large as `cover` gives for any chunk up to this shape. Only their sizes have meaning.
Coverage cover_at_most(const Graph& pass, const Cuts& cuts, const Shape& tile);

}  // namespace refocal
