#pragma once

#include <numeric>

#include "engine/core/axis.hpp"

namespace refocal {

/// The name of an axis that holds each pixel's samples, such as red, green and blue.
inline constexpr const char* kColourAxis = "colour";

/// Marks a colour axis that came before y and x in the array that was saved, and so may really be a stack's frames.
inline constexpr const char* kSavedAsPlanes = "saved_as_planes";

/// Its coordinates number the samples.
inline Axis colour_axis(Index samples) {
  Axis axis{.name = kColourAxis, .coordinates = std::vector<double>(samples)};
  std::iota(axis.coordinates.begin(), axis.coordinates.end(), 0.0);
  return axis;
}

}  // namespace refocal
