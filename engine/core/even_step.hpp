#pragma once

#include <cmath>
#include <optional>

#include "engine/core/axis.hpp"

namespace refocal {

/// How far each coordinate lies from the one before. Returns nothing unless there are two or more, and they are even.
inline std::optional<double> even_step(const Axis& axis) {
  // Coordinates that were stored in single precision may be this part of a step off.
  constexpr double kUnevenness = 0.02;
  const std::vector<double>& at = axis.coordinates;
  if (at.size() < 2) return std::nullopt;
  const auto from_first = [&](std::size_t i) {
    if (axis.exact.empty()) return at[i] - at[0];
    return static_cast<double>(static_cast<long double>(axis.exact[i]) - static_cast<long double>(axis.exact[0]));
  };
  const double step = from_first(at.size() - 1) / static_cast<double>(at.size() - 1);
  for (std::size_t i = 0; i < at.size(); ++i) {
    if (!(std::abs(from_first(i) - static_cast<double>(i) * step) < kUnevenness * std::abs(step))) return std::nullopt;
  }
  return step;
}

}  // namespace refocal
