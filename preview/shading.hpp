#pragma once

// The choice of a colour scale, from what the user asks for and what is known of the values.

#include <optional>
#include <string>

#include "preview/limits.hpp"

namespace refocal {

/// What is not given is chosen to suit the values.
struct Shading {
  std::optional<Scale> scale;
  std::optional<ScaleLimits> limits;
  /// Otherwise the limits may leave out this share of the pixels at each end, in percent.
  std::optional<double> percentile;
  /// Of the values. It may be empty.
  std::string unit;
};

/// One turn about 0, in degrees if that is the unit and else in radians.
ScaleLimits full_turn(std::string_view unit);

/// The turn that the values go round, if they are to be shown on a cyclic scale. `extremes` are those of the samples.
std::optional<ScaleLimits> choose_turn(const Shading& shading, const ScaleLimits& extremes);

/// For values that do not go round. Those that swing about 0, and velocities, get a diverging scale.
ColourScale choose_scale(const Shading& shading, const Levels& levels);

}  // namespace refocal
