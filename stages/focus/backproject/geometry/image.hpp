#pragma once

#include <array>

#include "pipeline/options/arrays.hpp"
#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

/// Where the image is wanted: a list of points, or else a grid.
struct Image {
  /// The result's axes after the batch's.
  Shape shape;
  std::vector<Point> points;
  /// The grid's y, x and z. One without an axis is a single number, which the result has no axis for.
  std::array<HostArray, 3> grid;
  /// Without any of the options, the image is the origin alone, or has the shape of the user's tables.
  bool is_given = false;

  [[nodiscard]] Index count() const { return element_count(shape); }
  [[nodiscard]] bool has_positions() const { return is_given || shape.empty(); }
  [[nodiscard]] Point at(Index index) const;
  /// All the values that y, x or z takes.
  [[nodiscard]] std::vector<double> coordinates(std::size_t axis) const;
};

inline constexpr std::array<const char*, 3> kGridKeys{"y", "x", "z"};

/// Throws InputError for bad options.
Image read_image(const Options& options, ArrayLoader& loader, std::vector<std::string>& warnings);

}  // namespace refocal::backproject
