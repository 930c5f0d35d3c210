#include "stages/focus/backproject/geometry/bounds.hpp"

namespace refocal::backproject {

Bounds scene_bounds(const Geometry& geometry, const Image& image) {
  Bounds bounds;
  for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
    for (const double value : image.coordinates(axis)) bounds.at(axis).include(value);
  }
  for (const Leg* const leg : geometry.legs()) {
    // A plane wave's time is counted from the plane of the origin.
    if (leg->wave == Wave::plane) {
      bounds[2].include(0);
      continue;
    }
    for (const PerTrace<Point>* const points : {&leg->positions, &leg->foci}) {
      for (const auto [x, y, z] : points->values) {
        bounds[0].include(y);
        bounds[1].include(x);
        bounds[2].include(z);
      }
    }
  }
  return bounds;
}

}  // namespace refocal::backproject
