#pragma once

#include <algorithm>
#include <cstdint>

#include "ops/rotation.hpp"
#include "stages/focus/backproject/geometry/vector.hpp"

namespace refocal::backproject {

/// The shape of what a source sends. By reciprocity, a receiver is a source of spherical waves.
enum class Wave : std::uint8_t { spherical, plane, focused };

/// Apertures are widened by this fraction of the distances from the origin, so that rounding does not decide a point on
/// their very edge.
inline constexpr double kApertureSlack = 1e-6;

/// A source or a receiver.
template <class Real>
struct Element {
  /// The centre of its wavefronts: its position, or a beam's focus. For a plane wave this is the direction.
  Vector<Real> centre;
  /// Where a focused beam starts.
  Vector<Real> start;
  /// The axis of its aperture, and the directions of the aperture's sides.
  Vector<Real> normal;
  Vector<Real> across;
  Vector<Real> along;

  friend bool operator==(const Element&, const Element&) = default;
};

/// A pyramid of square section, with its apex at an element's centre. A focused beam has two, which meet in a waist.
template <class Real>
struct Aperture {
  /// 0 means no limit.
  Real f_number = 0;
  /// The share of the half-width over which the gain falls to 0, as in a Tukey window.
  Real taper = 0;
  /// The half-width of a focused beam at its focus. It is 0 for other waves.
  Real waist = 0;

  friend bool operator==(const Aperture&, const Aperture&) = default;

  /// Returns a number below 0 for a point that is out of view.
  [[nodiscard]] REFOCAL_HD Real gain(const Element<Real>& element, Vector<Real> point) const {
    if (f_number == 0) return 1;
    const Vector<Real> offset = point - element.centre;
    const Real ahead = dot(offset, element.normal);
    const Real depth = waist > 0 ? std::max(std::abs(ahead), 2 * f_number * waist) : ahead;
    const Real edge = depth + static_cast<Real>(kApertureSlack) * (point.length() + element.centre.length());
    const Real across = 2 * f_number * std::abs(dot(offset, element.across));
    const Real along = 2 * f_number * std::abs(dot(offset, element.along));
    if (std::max(across, along) > edge) return -1;
    return taper > 0 && edge > 0 ? window(across / edge) * window(along / edge) : 1;
  }

 private:
  /// Is 1 up to 1 - taper, and then cos^2(pi/2 (share - 1 + taper) / taper).
  [[nodiscard]] REFOCAL_HD Real window(Real share) const {
    const Real cosine = short_rotation(std::max(share - 1 + taper, Real{0}) / (4 * taper)).re;
    return cosine * cosine;
  }
};

}  // namespace refocal::backproject
