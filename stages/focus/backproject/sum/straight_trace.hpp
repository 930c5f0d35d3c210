#pragma once

#include <cstdint>

#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

enum class Sending : std::uint8_t { from_receiver, from_point, plane_wave, none };

/// One trace's geometry, for straight rays.
struct StraightTrace {
  Point rx;
  /// A position, or a plane wave's direction.
  Point tx;
  /// What its delay and reference range add to every path, in metres.
  double extra_path = 0;

  /// The length of the path by way of `point`, which is the speed times the time of its echo.
  [[nodiscard]] REFOCAL_HD double path_to(Point point, Sending sending) const {
    const double out = sending == Sending::plane_wave ? dot(point, tx) : (point - tx).length();
    return (sending == Sending::none ? 0 : out) + (point - rx).length() + extra_path;
  }
};

}  // namespace refocal::backproject
