#pragma once

// A model of rays has one method, which both back ends call:
//   Real path(Index element, const Wavefront<Real>& from, Vector<Real> to) const
// It returns the least time from an element's wave to a point, multiplied by the medium's reference speed. A medium's
// index is that speed over its own.

#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

/// A spherical wave from `centre`, or a plane wave that travels along it and crosses the origin at time 0.
template <class Real>
struct Wavefront {
  Vector<Real> centre;
  bool is_plane;

  [[nodiscard]] REFOCAL_HD Real distance(Vector<Real> point) const {
    return is_plane ? dot(centre, point) : (point - centre).length();
  }

  /// The gradient of `distance`.
  [[nodiscard]] REFOCAL_HD Vector<Real> heading(Vector<Real> point) const {
    return is_plane ? centre : (point - centre).unit();
  }
};

template <class Real>
struct StraightRays {
  [[nodiscard]] REFOCAL_HD Real path(Index /*element*/, const Wavefront<Real>& from, Vector<Real> to) const {
    return from.distance(to);
  }
};

}  // namespace refocal::backproject
