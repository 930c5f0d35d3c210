#pragma once

// The bound of cell_bound.hpp for blocks of three axes. Under a broad kernel most outputs of noise are uncertain, and
// each would take hundreds of probes. A byte for each cell of outputs says that none of them needs any.

#include "stages/convolve/block_grid.hpp"
#include "stages/convolve/cell_bound.hpp"

namespace refocal {

/// A CellProbe whose samples lie so many cells further along each axis.
struct VolumeProbe {
  int z;
  int y;
  int x;
  float mean;
  float spread;
};

/// Cells are numbered as (block, z, y, x). Their sides are powers of two, which divide the block's.
struct VolumeCells {
  /// Blocks have multiples of this along each axis.
  static constexpr Index kMaxSide = 8;

  std::array<int, 3> side_bits{};
  /// Whether all of a cell's outputs weigh enough. It is null if there are no cells.
  std::uint8_t* are_heavy = nullptr;

  [[nodiscard]] REFOCAL_HD int samples() const { return 1 << (side_bits[0] + side_bits[1] + side_bits[2]); }
  [[nodiscard]] REFOCAL_HD Index planes(const BlockGrid& grid) const { return grid.z.size >> side_bits[0]; }
  [[nodiscard]] REFOCAL_HD Index rows(const BlockGrid& grid) const { return grid.y.size >> side_bits[1]; }
  [[nodiscard]] REFOCAL_HD Index columns(const BlockGrid& grid) const { return grid.x.size >> side_bits[2]; }

  /// The place is within the block.
  [[nodiscard]] REFOCAL_HD bool clears(const BlockGrid& grid, Index block, int z, int y, int x) const {
    if (are_heavy == nullptr) return false;
    const int in_block =
        ((z >> side_bits[0]) * static_cast<int>(rows(grid)) + (y >> side_bits[1])) * static_cast<int>(columns(grid)) +
        (x >> side_bits[2]);
    return are_heavy[block * planes(grid) * rows(grid) * columns(grid) + in_block] != 0;
  }
};

}  // namespace refocal
