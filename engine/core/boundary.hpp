#pragma once

#include "engine/core/index.hpp"

namespace refocal {

/// What an array holds beyond its edges. For `a b c`, the two samples in front are:
enum class Boundary : std::uint8_t {
  zero,       ///< 0 0
  replicate,  ///< a a
  symmetric,  ///< b a
  reflect,    ///< c b
  circular,   ///< b c
};

/// The index of a sample that is zero and lies nowhere.
inline constexpr Index kNowhere = -1;

/// The length after which a mirrored axis repeats.
REFOCAL_HD constexpr Index mirror_period(Index extent, Boundary boundary) {
  return boundary == Boundary::symmetric ? 2 * extent : (extent > 1 ? 2 * extent - 2 : 1);
}

/// The index within [0, extent) that supplies the sample at `index`, however far outside that is.
REFOCAL_HD constexpr Index fold(Index index, Index extent, Boundary boundary) {
  if (index >= 0 && index < extent) return index;
  if (boundary == Boundary::zero || extent == 0) return kNowhere;
  if (boundary == Boundary::replicate) return index < 0 ? 0 : extent - 1;
  if (boundary == Boundary::circular) return floor_mod(index, extent);
  const Index period = mirror_period(extent, boundary);
  const Index phase = floor_mod(index, period);
  if (phase < extent) return phase;
  return boundary == Boundary::symmetric ? period - 1 - phase : period - phase;
}

}  // namespace refocal
