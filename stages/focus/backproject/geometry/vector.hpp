#pragma once

#include <cmath>
#include <compare>

#include "engine/core/index.hpp"

namespace refocal::backproject {

template <class Real>
struct Vector {
  Real x = 0;
  Real y = 0;
  Real z = 0;

  REFOCAL_HD friend Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  REFOCAL_HD friend Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  REFOCAL_HD friend Vector operator*(Vector a, Real b) { return {a.x * b, a.y * b, a.z * b}; }
  REFOCAL_HD friend Real dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  REFOCAL_HD friend Vector cross(Vector a, Vector b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  }
  friend auto operator<=>(const Vector&, const Vector&) = default;

  [[nodiscard]] REFOCAL_HD Real length() const { return std::sqrt(dot(*this, *this)); }

  /// The zero vector stays as it is.
  [[nodiscard]] REFOCAL_HD Vector unit() const {
    const Real size = length();
    return size > 0 ? *this * (1 / size) : *this;
  }
};

using Point = Vector<double>;

}  // namespace refocal::backproject
