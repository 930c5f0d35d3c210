#pragma once

#include "io/formats/tiff/output/hyperstack.hpp"

namespace refocal::tiff {

/// What the first page says of a hyperstack.
struct Description {
  /// ImageJ's lines of "key=value".
  std::string lines;
  /// How many pixels make one of the unit that the lines name.
  double y_resolution = 1;
  double x_resolution = 1;
};

Description describe_for_imagej(const Hyperstack& stack);

/// tifffile's note of a shape that ImageJ's lines do not give, as they have no axes of length 1 but y and x. It is
/// empty for any other. `is_truncated` says that only the first page has a directory.
std::string describe_for_tifffile(const Hyperstack& stack, const Shape& shape, bool is_truncated);

}  // namespace refocal::tiff
