#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/core/array_spec.hpp"

namespace refocal {

/// The name of the axis that pictures draw downwards.
inline constexpr const char* kDepthAxis = "z";

/// Where an array's samples lie along one of its axes. One without a name is unknown, and has no coordinates.
struct Axis {
  std::string name;
  /// An SI unit such as "m", or empty.
  std::string unit;
  /// Each sample has one coordinate, which is finite.
  std::vector<double> coordinates;
  /// What else the input's file says of the coordinates, such as a time axis's calendar.
  std::map<std::string, std::string> attributes;
  /// The coordinates again, if they are integers that a double may round, as nanoseconds since 1970 are. Else empty.
  std::vector<std::int64_t> exact;

  [[nodiscard]] bool is_known() const { return !name.empty(); }
  bool operator==(const Axis&) const = default;
};

/// A small array that goes with a result, such as the distances that autofocus found.
struct Reading {
  std::string name;
  std::string unit;
  Shape shape;
  std::vector<double> values;
};

}  // namespace refocal
