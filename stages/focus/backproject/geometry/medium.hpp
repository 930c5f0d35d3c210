#pragma once

#include <algorithm>
#include <array>
#include <variant>

#include "pipeline/options/arrays.hpp"
#include "stages/focus/backproject/geometry/node_grid.hpp"

namespace refocal::backproject {

struct OneSpeed {};

struct FlatLayers {
  /// The depth at which each layer but the last ends.
  std::vector<double> boundaries;
};

/// The boundary between two layers.
struct Surface {
  /// Both ascend. A profile has one y.
  std::vector<double> y;
  std::vector<double> x;
  /// The depths, with the shape (y, x).
  std::vector<double> z;
};

/// Evenly spaced nodes along one axis.
struct EvenAxis {
  double first = 0;
  double step = 0;
  Index count = 1;

  [[nodiscard]] double at(Index node) const { return first + step * static_cast<double>(node); }
};

struct SpeedMap {
  /// y, x and z. The speed does not change along an axis of one node.
  std::array<EvenAxis, 3> axes;

  [[nodiscard]] NodeGrid<double> nodes() const;
};

/// What the waves travel through.
struct Medium {
  std::variant<OneSpeed, FlatLayers, Surface, SpeedMap> form;
  /// One for each layer, or for each node of a map.
  std::vector<double> speeds;
  /// A path's length is its time multiplied by this speed, whatever it passes through. A map has it at the origin.
  double reference_speed = speeds.front();
  double slowest = std::ranges::min(speeds);
  double fastest = std::ranges::max(speeds);

  [[nodiscard]] bool is_uniform() const { return std::holds_alternative<OneSpeed>(form); }
};

/// The keys of a table in the place of `speed`.
OptionTable speed_map_keys();

/// Reads `speed`, `thickness` and `surface`, and throws InputError. Without `speed` it gives a speed of 1.
Medium read_medium(const Options& options, ArrayLoader& loader);

}  // namespace refocal::backproject
