#pragma once

#include "stages/focus/backproject/geometry.hpp"
#include "stages/focus/backproject/tiling.hpp"

namespace refocal::backproject {

/// How far apart an image's pixels lie, which decides whether single precision can find the paths within a tile.
class ImageSpread {
 public:
  explicit ImageSpread(const Image& image);

  /// The box that Tiling takes for a part of the image, which has these extents along the image's axes.
  [[nodiscard]] Place box_of(const Shape& part) const;

  /// An upper bound on the distance of any pixel from its tile's middle.
  [[nodiscard]] double tile_radius(const Tiling& tiling) const;

 private:
  bool is_grid_;
  /// Which of y, x and z are axes of a grid.
  std::array<bool, 3> is_axis_{};
  /// The range of y, x and z.
  std::array<double, 3> spans_{};
  /// The greatest distance between neighbours along each axis of the box.
  std::array<double, 3> widest_gaps_{};
};

}  // namespace refocal::backproject
