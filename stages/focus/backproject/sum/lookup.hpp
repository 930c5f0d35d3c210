#pragma once

// A path of length L gives the value
//   table(start + L samples_per_metre) exp(2 pi i L cycles_per_metre)
// A table holds its trace's analytic signal at baseband, and the phasor puts the carrier back. L is split into a base
// that a tile's pixels share, which is found in double, and each pixel's remainder in the type Length.

#include <algorithm>

#include "ops/rotation.hpp"
#include "stages/focus/backproject/sum/nearest.hpp"

namespace refocal::backproject {

struct Lookup {
  double samples_per_metre;
  double cycles_per_metre;
  /// The position in the table of a path of length 0.
  double start;
  /// Only the positions from `first` to `last` lie in the record.
  double first;
  double last;
  Index size;
  bool repeats;
};

/// How much of a tile lies within a trace's record and apertures.
enum class Visibility : std::uint8_t {
  none,
  /// Each pixel must be tested, or the table wraps within the tile.
  part,
  all
};

/// Where the base of a tile's paths lies in a trace's table.
template <class Length>
struct alignas(16) Anchor {
  /// The position is origin + position + 1/2, so that rounding to the nearest finds the sample below. `first` and
  /// `last` are relative to origin + 1/2 too.
  Length position;
  /// The carrier's phase, without its whole cycles.
  Length cycles;
  std::uint32_t origin;
  Visibility visibility;
  Length first;
  Length last;

  /// No pixel's path differs from `base` by more than `spread`.
  REFOCAL_HD static Anchor of(double base, double spread, const Lookup& lookup) {
    const double cycles = base * lookup.cycles_per_metre;
    const double position = lookup.start + base * lookup.samples_per_metre;
    const double whole =
        std::floor(lookup.repeats ? position : std::min(std::max(position, lookup.first), lookup.last));
    const Index origin = static_cast<Index>(whole) & (lookup.repeats ? lookup.size - 1 : ~Index{0});
    const auto narrow = [](double value) { return static_cast<Length>(value); };
    return {narrow(position - whole - 0.5),
            narrow(cycles - std::rint(cycles)),
            static_cast<std::uint32_t>(origin),
            visibility_in_record(static_cast<double>(origin) + (position - whole), spread, lookup),
            narrow(lookup.first - whole - 0.5),
            narrow(lookup.last - whole - 0.5)};
  }

 private:
  REFOCAL_HD static Visibility visibility_in_record(double position, double spread, const Lookup& lookup) {
    constexpr double kRounding = 1.001;
    const double samples = kRounding * spread * std::abs(lookup.samples_per_metre) + 2;
    if (position + samples < lookup.first || position - samples > lookup.last) return Visibility::none;
    const bool inside = position - samples >= std::max(lookup.first, 0.0) &&
                        position + samples <= std::min(lookup.last, static_cast<double>(lookup.size - 1));
    return inside ? Visibility::all : Visibility::part;
  }
};

/// The lookup's factors for the remainders. Where source and receiver coincide, only one leg is computed, so they are
/// doubled.
template <class Length>
struct Rates {
  Length samples;
  Length cycles;
};

/// Where a pixel's echo lies in a table. One outside the record has all members 0.
template <class Real>
struct Echo {
  bool counts;
  /// The sample below, which may lie outside a table that repeats, and the way from it to the next.
  std::uint32_t index;
  Real fraction;
  Complex<Real> phasor;

  /// A remainder that is NaN lies in no record.
  template <Visibility kVisibility, class Length>
  REFOCAL_HD static Echo at(Length remainder, const Anchor<Length>& anchor, Rates<Length> rates) {
    const Length position = anchor.position + remainder * rates.samples;
    const bool counts = kVisibility == Visibility::all || (position >= anchor.first) & (position <= anchor.last);
    const Nearest below(position);
    const Length cycles = remainder * rates.cycles - Nearest(remainder * rates.cycles).value;
    const Complex<Real> phasor = quick_rotation(static_cast<Real>(cycles + anchor.cycles));
    return {counts,
            counts ? anchor.origin + below.bits : 0,
            counts ? static_cast<Real>(position - below.value) + Real{0.5} : 0,
            {counts ? phasor.re : 0, counts ? phasor.im : 0}};
  }
};

}  // namespace refocal::backproject
