#pragma once

#include <array>
#include <vector>

#include "pipeline/options/arrays.hpp"
#include "stages/convolve/cell_bound.hpp"

namespace refocal {

/// Sizes or positions along z, y and x.
using Triple = std::array<Index, 3>;

/// The kernel's shape, with axes of length 1 in front.
Triple as_triple(const Shape& shape);

/// A probe whose place is not yet an offset.
struct PlacedCellProbe {
  /// How many cells the samples' cell lies beyond the outputs'.
  Triple place;
  float mean;
  float spread;
};

/// Gives a probe for each cell that the first output of a cell has a tap on, so that none leaves a block.
std::vector<PlacedCellProbe> all_cell_probes(const HostArray& taps, const Triple& cell);

}  // namespace refocal
