#pragma once

#include "stages/focus/backproject/geometry/bounds.hpp"

namespace refocal::backproject {

/// Bounds on the paths to all points of an image, as if each y went with each x and each z. They need no ray to be
/// traced, and do not serve the user's tables.
class Envelope {
 public:
  explicit Envelope(const Image& image);
  explicit Envelope(Point point) : sorted_{{{point.x}, {point.y}, {point.z}}} {}

  [[nodiscard]] Span paths(const Geometry& geometry, Index trace) const;

  /// Returns false only if the element sees no point.
  [[nodiscard]] bool meets_aperture(const Leg& leg, Index trace) const;

 private:
  [[nodiscard]] Span straight_paths(const Leg& leg, Index trace) const;
  /// The range of the points' products with a direction.
  [[nodiscard]] Span along(Point direction) const;
  /// How far the nearest and the furthest coordinates lie from the point's.
  [[nodiscard]] Point nearest(Point point) const;
  [[nodiscard]] Point furthest(Point point) const;

  template <class Measure>
  [[nodiscard]] Point each(Point point, const Measure& measure) const {
    return {measure(sorted_[0], point.x), measure(sorted_[1], point.y), measure(sorted_[2], point.z)};
  }

  /// The image's values of x, y and z, each in ascending order.
  std::array<std::vector<double>, 3> sorted_;
};

}  // namespace refocal::backproject
