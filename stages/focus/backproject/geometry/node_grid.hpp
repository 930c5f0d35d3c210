#pragma once

#include <algorithm>
#include <array>

#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

/// Evenly spaced nodes along y, x and z, in that order. Nothing changes along an axis that has one node.
template <class Real>
struct NodeGrid {
  using Node = std::array<int, 3>;

  std::array<Real, 3> first;
  std::array<Real, 3> step;
  Node counts;

  REFOCAL_HD static std::array<Real, 3> by_axis(Vector<Real> point) { return {point.y, point.x, point.z}; }

  [[nodiscard]] REFOCAL_HD Index nodes() const { return Index{counts[0]} * counts[1] * counts[2]; }
  [[nodiscard]] REFOCAL_HD int stride(int axis) const {
    return axis == 2 ? 1 : axis == 1 ? counts[2] : counts[1] * counts[2];
  }
  [[nodiscard]] REFOCAL_HD int offset(Node node) const { return (node[0] * counts[1] + node[1]) * counts[2] + node[2]; }

  [[nodiscard]] REFOCAL_HD Vector<Real> position(Node node) const {
    const auto along = [&](int axis) { return first[axis] + step[axis] * static_cast<Real>(node[axis]); };
    return {along(1), along(0), along(2)};
  }

  /// Interpolates linearly along each axis. Beyond the grid, the values at its edge go on.
  [[nodiscard]] REFOCAL_HD Real interpolate(const Real* values, Vector<Real> point) const {
    const std::array<Real, 3> place = by_axis(point);
    std::array<Real, 3> shares{};
    std::array<int, 3> next{};
    for (int axis = 0; axis < 3; ++axis) {
      if (counts[axis] == 1) continue;
      const Real at =
          std::clamp((place[axis] - first[axis]) / step[axis], Real{0}, static_cast<Real>(counts[axis] - 1));
      const int below = std::min(static_cast<int>(at), counts[axis] - 2);
      shares[axis] = at - static_cast<Real>(below);
      next[axis] = stride(axis);
      values += Index{below} * next[axis];
    }
    const auto mix = [&](int axis, Real a, Real b) { return a + (b - a) * shares[axis]; };
    const auto line = [&](const Real* from) { return mix(2, from[0], from[next[2]]); };
    const auto plane = [&](const Real* from) { return mix(1, line(from), line(from + next[1])); };
    return mix(0, plane(values), plane(values + next[0]));
  }
};

}  // namespace refocal::backproject
