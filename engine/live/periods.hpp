#pragma once

#include <cmath>
#include <numeric>
#include <set>

#include "engine/live/flow.hpp"

namespace refocal {

/// For the endless arrays, how many frames of the main input make one of theirs, where that is a whole number.
inline std::set<Index> periods_of(const Flow& flow) {
  constexpr double kRounding = 1e-6;
  std::set<Index> periods{1};
  for (const ArrayFlow& array : flow.arrays) {
    if (!array.axis || array.rate >= 1) continue;
    if (const double period = 1 / array.rate; std::abs(period - std::round(period)) < kRounding)
      periods.insert(std::llround(period));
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
