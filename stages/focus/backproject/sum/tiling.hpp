#pragma once

#include <algorithm>
#include <array>

#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

using Place = std::array<Index, 3>;

/// Numbers a box of pixels along a Z-order curve, so that pixels with neighbouring numbers lie close together and read
/// neighbouring samples. That holds for a warp, for a tile, and for a group of tiles that are worked on at the same
/// time.
class Tiling {
 public:
  /// A tile has 2^tile_bits pixels. It is longest along the axes whose steps cost least.
  Tiling(const Place& extents, int tile_bits, const std::array<double, 3>& costs = {1, 1, 1})
      : extents_(extents), tile_bits_(tile_bits) {
    const auto cost = [&](int axis) { return costs[axis] * static_cast<double>(group_[axis]); };
    while (bits_ < tile_bits + kGroupBits) {
      int axis = -1;
      for (int candidate = 0; candidate < 3; ++candidate) {
        if (group_[candidate] < extents[candidate] && (axis < 0 || cost(candidate) <= cost(axis))) axis = candidate;
      }
      if (axis < 0) break;
      masks_[axis] |= 1U << bits_++;
      group_[axis] *= 2;
      if (bits_ <= tile_bits) tile_ = group_;
    }
  }

  [[nodiscard]] REFOCAL_HD Index pixels() const { return extents_[0] * extents_[1] * extents_[2]; }
  [[nodiscard]] const Place& tile() const { return tile_; }

  /// It is less than was asked for if the whole box has fewer.
  [[nodiscard]] REFOCAL_HD int tile_pixels() const { return 1 << std::min(bits_, tile_bits_); }

  /// Counts the tiles of all groups, some of which lie outside the box.
  [[nodiscard]] REFOCAL_HD Index tiles() const {
    return tiles_per_group() * groups_along(0) * groups_along(1) * groups_along(2);
  }

  [[nodiscard]] REFOCAL_HD Place corner(Index tile) const {
    const auto within = static_cast<unsigned>(take_digit(tile, tiles_per_group()));
    const Index last = take_digit(tile, groups_along(2));
    const Index middle = take_digit(tile, groups_along(1));
    return moved({tile * group_[0], middle * group_[1], last * group_[2]}, within << static_cast<unsigned>(tile_bits_));
  }

  /// The place of a tile's pixel, from its number and the tile's corner.
  [[nodiscard]] REFOCAL_HD Place moved(const Place& corner, unsigned number) const {
    return {corner[0] + bits_of(number, masks_[0]), corner[1] + bits_of(number, masks_[1]),
            corner[2] + bits_of(number, masks_[2])};
  }

  [[nodiscard]] REFOCAL_HD Place middle(const Place& corner) const {
    return {corner[0] + tile_[0] / 2, corner[1] + tile_[1] / 2, corner[2] + tile_[2] / 2};
  }

  [[nodiscard]] REFOCAL_HD bool holds(const Place& place) const {
    return place[0] < extents_[0] && place[1] < extents_[1] && place[2] < extents_[2];
  }

  /// The nearest place that the box holds.
  [[nodiscard]] REFOCAL_HD Place inside(const Place& place) const {
    return {std::min(place[0], extents_[0] - 1), std::min(place[1], extents_[1] - 1),
            std::min(place[2], extents_[2] - 1)};
  }

  [[nodiscard]] REFOCAL_HD Index offset(const Place& place) const {
    return (place[0] * extents_[1] + place[1]) * extents_[2] + place[2];
  }

 private:
  /// A group has 2^kGroupBits tiles.
  static constexpr int kGroupBits = 8;

  /// Packs the bits that the mask selects into the lowest ones, as the instruction PEXT does.
  REFOCAL_HD static Index bits_of(unsigned number, unsigned mask) {
    unsigned packed = 0;
    for (unsigned next = 1; mask != 0; mask &= mask - 1, next *= 2)
      packed |= (number & mask & ~(mask - 1)) != 0 ? next : 0;
    return packed;
  }

  [[nodiscard]] REFOCAL_HD Index tiles_per_group() const { return (Index{1} << bits_) / tile_pixels(); }
  [[nodiscard]] REFOCAL_HD Index groups_along(int axis) const { return ceil_div(extents_[axis], group_[axis]); }

  Place extents_;
  int tile_bits_;
  Place tile_{1, 1, 1};
  Place group_{1, 1, 1};
  /// Which bits of a number move along each axis.
  std::array<unsigned, 3> masks_{};
  int bits_ = 0;
};

}  // namespace refocal::backproject
