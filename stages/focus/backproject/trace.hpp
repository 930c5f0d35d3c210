#pragma once

#include <cmath>

#include "engine/core/index.hpp"

namespace refocal::backproject {

struct Point {
  double x = 0;
  double y = 0;
  double z = 0;

  REFOCAL_HD friend Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  REFOCAL_HD friend double dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  [[nodiscard]] REFOCAL_HD double length() const { return std::sqrt(dot(*this, *this)); }
};

enum class Sending : std::uint8_t { from_receiver, from_point, plane_wave };

/// One trace's geometry.
struct Trace {
  Point rx;
  /// A position, or a plane wave's direction.
  Point tx;
  /// What its delay and reference range add to every path, in metres.
  double extra_path = 0;

  /// The length of the path by way of `point`, which is the speed times the time of its echo.
  [[nodiscard]] REFOCAL_HD double path_to(Point point, Sending sending) const {
    return (sending == Sending::plane_wave ? dot(point, tx) : (point - tx).length()) + (point - rx).length() +
           extra_path;
  }
};

/// Apertures are widened by this fraction of the distances from the origin, so that rounding does not decide a point on
/// their very edge.
inline constexpr double kApertureSlack = 1e-6;

/// The record is lengthened by this many samples at each end, so that rounding does not decide an echo there.
inline constexpr double kRecordSlack = 1e-3;

}  // namespace refocal::backproject
