#pragma once

#include "stages/focus/backproject/geometry/bounds.hpp"
#include "stages/focus/backproject/geometry/node_grid.hpp"

namespace refocal::backproject {

/// The nodes on which the eikonal equation is solved, and the medium's index at each.
struct IndexGrid {
  NodeGrid<double> grid;
  std::vector<double> indices;
};

/// The grid has the map's own nodes, more between them if those are few, and more round them to hold the scene. If that
/// makes too many, it throws an InputError about `option`.
IndexGrid make_index_grid(const Value& option, const Medium& medium, const Bounds& scene);

}  // namespace refocal::backproject
