#pragma once

#include "stages/focus/backproject/geometry/image.hpp"
#include "stages/focus/backproject/sum/tiling.hpp"

namespace refocal::backproject {

/// How an image's pixels lie, from which its tiles and the precision of their paths follow.
class ImageSpread {
 public:
  explicit ImageSpread(const Image& image);

  [[nodiscard]] bool is_grid() const { return is_grid_; }
  /// Whether y, x or z is an axis of the grid.
  [[nodiscard]] bool is_axis(std::size_t side) const { return is_axis_.at(side); }

  /// The box that Tiling takes for a part of the image, which has these extents along the image's axes.
  [[nodiscard]] Place box_of(const Shape& part) const;

  /// An upper bound on the distance of any pixel from its tile's middle.
  [[nodiscard]] double tile_radius(const Tiling& tiling) const;

  /// By how much an echo's path typically changes from one pixel to the next, along each axis of the box.
  [[nodiscard]] const std::array<double, 3>& path_steps() const { return path_steps_; }

 private:
  bool is_grid_;
  std::array<bool, 3> is_axis_{};
  /// The range of y, x and z.
  std::array<double, 3> spans_{};
  /// The greatest distance between neighbours along each axis of the box.
  std::array<double, 3> widest_gaps_{};
  std::array<double, 3> path_steps_{};
};

}  // namespace refocal::backproject
