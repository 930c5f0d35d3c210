#pragma once

#include <cmath>
#include <numeric>
#include <set>

#include "engine/live/flow.hpp"

namespace refocal {

/// A search for a length that a run accepts tries this many of those within a period.
inline constexpr Index kMaxShiftOfPeriods = 256;

/// For the endless arrays, the fewest frames of the main input that make a whole number of theirs.
inline std::set<Index> periods_of(const Flow& flow) {
  constexpr double kRounding = 1e-6;
  constexpr Index kMostMade = 16;
  std::set<Index> periods{1};
  for (const ArrayFlow& array : flow.arrays) {
    for (Index made = 1; array.axis && made <= kMostMade; ++made) {
      const double period = static_cast<double>(made) / array.rate;
      if (period < 1 || std::abs(period - std::round(period)) >= kRounding) continue;
      periods.insert(std::llround(period));
      break;
    }
  }
  return periods;
}

/// A number of frames of which no stage leaves any over.
inline Index common_period(const Flow& flow) {
  constexpr Index kMaxPeriod = Index{1} << 28;
  Index common = 1;
  for (const Index period : periods_of(flow)) {
    if (period <= kMaxPeriod && std::lcm(common, period) <= kMaxPeriod) common = std::lcm(common, period);
  }
  return common;
}

}  // namespace refocal
