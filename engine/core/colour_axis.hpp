#pragma once

#include <numeric>

#include "engine/core/axis.hpp"

namespace refocal {

/// The name of an axis that holds each pixel's samples, such as red, green and blue.
inline constexpr const char* kColourAxis = "colour";

/// The long_name of a colour axis that came before y and x in the array that was saved, and so may really be frames.
inline constexpr const char* kSavedAsPlanes = "colours or frames, saved as planes";

/// Its coordinates number the samples.
inline Axis colour_axis(Index samples) {
  Axis axis{.name = kColourAxis, .coordinates = std::vector<double>(samples)};
  std::iota(axis.coordinates.begin(), axis.coordinates.end(), 0.0);
  return axis;
}

}  // namespace refocal
