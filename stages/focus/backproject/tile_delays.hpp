#pragma once

// A trace's path to a pixel r has the length
//   L(r) = |r - tx| + |r - rx| + extra_path
// with r . tx in place of |r - tx| for a plane wave. For a tile whose middle is m, it is split into
//   L(r) = L(m) + (L(r) - L(m))
// This file finds L(m) in double, once for each tile and trace. pixel_offsets.hpp finds the difference, which is so
// small that `Length` can be float even from orbit.

#include <algorithm>
#include <limits>

#include "stages/focus/backproject/trace.hpp"

namespace refocal::backproject {

/// Describes how a path of length L gives a value:
///   table(start + L samples_per_metre) exp(2 pi i L cycles_per_metre)
struct Lookup {
  Sending sending;
  double f_number;
  double tx_f_number;
  double samples_per_metre;
  double cycles_per_metre;
  /// The position in the table of a path of length 0.
  double start;
  /// Only the positions from `first` to `last` lie in the record.
  double first;
  double last;
  Index size;
  bool repeats;
  /// From this distance to an element on, the series in pixel_offsets.hpp is exact enough across a tile.
  double far;
  /// No pixel is further than this from its tile's middle.
  double radius;
};

/// How much of a tile lies within a trace's record and apertures.
enum class Visibility : std::uint8_t {
  none,
  /// Each pixel must be tested, or the table wraps within the tile.
  part,
  all
};

/// One leg of a path, between a source or a receiver and a tile's middle.
template <class Length>
struct alignas(16) Leg {
  /// (x, y, z) is the unit vector towards the middle.
  Length x;
  Length y;
  Length z;
  /// The distance R to the middle if that is near. Otherwise it is -1 / R, which is -0 for a plane wave.
  Length range;

  REFOCAL_HD static Leg along(Point offset, double far) {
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
struct TileDelays {
  Leg<Length> back;
  /// The middle's position in the table is origin + position + 1/2, so that rounding to the nearest finds the sample
  /// below. `first` and `last` are relative to origin + 1/2 too.
  Length position;
  /// The carrier's phase at the middle, without its whole cycles.
  Length cycles;
  std::uint32_t origin;
  Visibility visibility;
  Leg<Length> out;
  Length first;
  Length last;
  View<Length> from_rx;
  View<Length> from_tx;

  REFOCAL_HD static TileDelays of(const Trace& trace, Point middle, const Lookup& lookup) {
    const double path = trace.path_to(middle, lookup.sending);
    const double cycles = path * lookup.cycles_per_metre;
    const double position = lookup.start + path * lookup.samples_per_metre;
    const double whole =
        std::floor(lookup.repeats ? position : std::min(std::max(position, lookup.first), lookup.last));
    const auto narrow = [](double value) { return static_cast<Length>(value); };
    Leg<Length> out{narrow(trace.tx.x), narrow(trace.tx.y), narrow(trace.tx.z), -Length{0}};
    if (lookup.sending == Sending::from_point) out = Leg<Length>::along(middle - trace.tx, lookup.far);
    const Index origin = static_cast<Index>(whole) & (lookup.repeats ? lookup.size - 1 : ~Index{0});
    TileDelays delays{Leg<Length>::along(middle - trace.rx, lookup.far),
                      narrow(position - whole - 0.5),
                      narrow(cycles - std::rint(cycles)),
                      static_cast<std::uint32_t>(origin),
                      visibility_in_record(static_cast<double>(origin) + (position - whole), lookup),
                      out,
                      narrow(lookup.first - whole - 0.5),
                      narrow(lookup.last - whole - 0.5),
                      {},
                      {}};
    if (lookup.f_number > 0) delays.from_rx = delays.limit(trace.rx, middle, lookup.f_number, lookup.radius);
    if (lookup.tx_f_number > 0) delays.from_tx = delays.limit(trace.tx, middle, lookup.tx_f_number, lookup.radius);
    return delays;
  }

 private:
  /// Tests a tile, whose middle is at this position in the table, against the record. No pixel's path differs from the
  /// middle's by more than 2 radius.
  REFOCAL_HD static Visibility visibility_in_record(double position, const Lookup& lookup) {
    constexpr double kRounding = 1.001;
    const double spread = kRounding * 2 * lookup.radius * std::abs(lookup.samples_per_metre) + 2;
    if (position + spread < lookup.first || position - spread > lookup.last) return Visibility::none;
    const bool inside = position - spread >= std::max(lookup.first, 0.0) &&
                        position + spread <= std::min(lookup.last, static_cast<double>(lookup.size - 1));
    return inside ? Visibility::all : Visibility::part;
  }

  /// Narrows the visibility to an element's aperture, which is 2 f_number max(|x|, |y|) <= z. Across a tile, the two
  /// sides' difference changes by at most radius sqrt(1 + 4 f_number^2).
  REFOCAL_HD View<Length> limit(Point element, Point middle, double f_number, double radius) {
    const Point offset = middle - element;
    const double aside = 2 * f_number * std::max(std::abs(offset.x), std::abs(offset.y));
    const double depth = offset.z + kApertureSlack * element.length();
    const double spread =
        radius * std::sqrt(1 + 4 * f_number * f_number) * 1.001 + kApertureSlack * (middle.length() + radius);
    if (depth - aside <= spread)
      visibility = std::min(visibility, depth - aside < -spread ? Visibility::none : Visibility::part);
    // Beside the element, a pixel's offset cancels this one, and their rounding must not put it out of view.
    const double rounding = std::numeric_limits<Length>::epsilon() * (std::abs(depth) + aside);
    return {static_cast<Length>(offset.x), static_cast<Length>(offset.y), static_cast<Length>(depth + rounding)};
  }
};

}  // namespace refocal::backproject
