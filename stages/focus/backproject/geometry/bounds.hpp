#pragma once

#include <algorithm>
#include <limits>

#include "stages/focus/backproject/geometry/geometry.hpp"

namespace refocal::backproject {

/// A range of numbers, which starts empty.
struct Span {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  void include(double value) { *this = {std::min(low, value), std::max(high, value)}; }
  [[nodiscard]] double width() const { return high - low; }
  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] bool meets(const Span& other) const { return low <= other.high && other.low <= high; }
};

/// A box, by its ranges of y, x and z.
using Bounds = std::array<Span, 3>;

/// The box that holds the image, the elements and the foci.
Bounds scene_bounds(const Geometry& geometry, const Image& image);

}  // namespace refocal::backproject
