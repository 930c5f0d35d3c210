#pragma once

#include "engine/core/axis.hpp"

namespace refocal {

/// A longer axis is given no coordinates.
inline constexpr Index kMaxCoordinates = Index{1} << 24;

/// An axis of `count` samples in metres. It is `known` if that has lengths which are spaced so, and else starts at 0.
Axis spaced_axis(Axis known, std::string name, Index count, double spacing, std::vector<std::string>& warnings);

}  // namespace refocal
