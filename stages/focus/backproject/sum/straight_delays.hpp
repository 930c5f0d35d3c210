#pragma once

// A trace's path to a pixel r has the length
//   L(r) = |r - tx| + |r - rx| + extra_path
// with r . tx in place of |r - tx| for a plane wave. For a tile whose middle is m, it is split into
//   L(r) = L(m) + (L(r) - L(m))
// This file finds L(m) in double, once for each tile and trace. pixel_offsets.hpp finds the difference, which is so
// small that `Length` can be float even from orbit.

#include <limits>

#include "stages/focus/backproject/geometry/element.hpp"
#include "stages/focus/backproject/sum/lookup.hpp"
#include "stages/focus/backproject/sum/straight_trace.hpp"

namespace refocal::backproject {

/// What all traces and tiles share.
struct StraightSetting {
  Sending sending;
  double f_number;
  double tx_f_number;
  /// No pixel is further than this from its tile's middle.
  double radius;
  /// From this distance to an element on, the series in pixel_offsets.hpp is exact enough across a tile.
  double far;
};

/// One leg of a path, between a source or a receiver and a tile's middle.
template <class Length>
struct alignas(16) Ray {
  /// (x, y, z) is the unit vector towards the middle.
  Length x;
  Length y;
  Length z;
  /// The distance R to the middle if that is near. Otherwise it is -1 / R, which is -0 for a plane wave.
  Length range;

  REFOCAL_HD static Ray along(Point offset, double far) {
    const double range = offset.length();
    const double scale = range > 0 ? 1 / range : 0;
    return {static_cast<Length>(offset.x * scale), static_cast<Length>(offset.y * scale),
            static_cast<Length>(offset.z * scale), static_cast<Length>(range > far ? -scale : range)};
  }
};

/// Where a tile's middle lies from a source or receiver that has an aperture.
template <class Length>
struct View {
  Length x;
  Length y;
  /// The depth includes slack, so that rounding hides no pixel on the aperture's edge.
  Length z;
};

/// What a tile needs to know of one trace.
template <class Length>
struct StraightDelays {
  Anchor<Length> anchor;
  Ray<Length> back;
  Ray<Length> out;
  View<Length> from_rx;
  View<Length> from_tx;

  REFOCAL_HD static StraightDelays of(const StraightTrace& trace, Point middle, const StraightSetting& setting,
                                      const Lookup& lookup) {
    const auto narrow = [](double value) { return static_cast<Length>(value); };
    Ray<Length> out{narrow(trace.tx.x), narrow(trace.tx.y), narrow(trace.tx.z), -Length{0}};
    if (setting.sending == Sending::from_point) out = Ray<Length>::along(middle - trace.tx, setting.far);
    StraightDelays delays{Anchor<Length>::of(trace.path_to(middle, setting.sending), 2 * setting.radius, lookup),
                          Ray<Length>::along(middle - trace.rx, setting.far),
                          out,
                          {},
                          {}};
    if (setting.f_number > 0) delays.from_rx = delays.limit(trace.rx, middle, setting.f_number, setting.radius);
    if (setting.tx_f_number > 0) delays.from_tx = delays.limit(trace.tx, middle, setting.tx_f_number, setting.radius);
    return delays;
  }

 private:
  /// Narrows the visibility to an element's aperture, which is 2 f_number max(|x|, |y|) <= z. Across a tile, the two
  /// sides' difference changes by at most radius sqrt(1 + 4 f_number^2).
  REFOCAL_HD View<Length> limit(Point element, Point middle, double f_number, double radius) {
    const Point offset = middle - element;
    const double aside = 2 * f_number * std::max(std::abs(offset.x), std::abs(offset.y));
    const double depth = offset.z + kApertureSlack * element.length();
    const double spread =
        radius * std::sqrt(1 + 4 * f_number * f_number) * 1.001 + kApertureSlack * (middle.length() + radius);
    if (depth - aside <= spread)
      anchor.visibility = std::min(anchor.visibility, depth - aside < -spread ? Visibility::none : Visibility::part);
    // Beside the element, a pixel's offset cancels this one, and their rounding must not put it out of view.
    const double rounding = std::numeric_limits<Length>::epsilon() * (std::abs(depth) + aside);
    return {static_cast<Length>(offset.x), static_cast<Length>(offset.y), static_cast<Length>(depth + rounding)};
  }
};

}  // namespace refocal::backproject
