#pragma once

#include "engine/graph/step.hpp"
#include "stages/focus/backproject/geometry/node_grid.hpp"

namespace refocal::backproject {

template <class Real>
NodeGrid<Real> narrowed(const NodeGrid<double>& grid) {
  NodeGrid<Real> narrow{.counts = grid.counts};
  std::ranges::copy(grid.first, narrow.first.begin());
  std::ranges::copy(grid.step, narrow.step.begin());
  return narrow;
}

/// Takes the elements' records and the indices (nodes), and gives each element's excess path (elements, nodes).
std::shared_ptr<const Step> make_eikonal(Index elements, bool is_plane, const NodeGrid<double>& grid, double tolerance,
                                         Scalar precision);

}  // namespace refocal::backproject
