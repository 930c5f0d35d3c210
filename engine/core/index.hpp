#pragma once

#include <cstdint>

/// Marks mathematics that is written once and called by both back ends.
#ifdef __CUDACC__
#define REFOCAL_HD __host__ __device__
#else
#define REFOCAL_HD
#endif

namespace refocal {

/// The type of every size, offset and byte count. It is signed, because a halo may start below index 0.
using Index = std::int64_t;

inline constexpr Index kKiB = 1024;
inline constexpr Index kMiB = 1024 * kKiB;
inline constexpr Index kGiB = 1024 * kMiB;
inline constexpr Index kCacheLine = 64;

REFOCAL_HD constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

REFOCAL_HD constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// The remainder in [0, period), for negative values too.
REFOCAL_HD constexpr Index floor_mod(Index value, Index period) {
  const Index remainder = value % period;
  return remainder < 0 ? remainder + period : remainder;
}

/// Takes the fastest digit off a mixed-radix number.
REFOCAL_HD constexpr Index take_digit(Index& number, Index radix) {
  const Index rest = number / radix;
  const Index digit = number - rest * radix;
  number = rest;
  return digit;
}

}  // namespace refocal
