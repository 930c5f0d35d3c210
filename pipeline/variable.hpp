#pragma once

#include <limits>
#include <string>
#include <vector>

#include "engine/core/axis.hpp"
#include "engine/graph/step.hpp"

namespace refocal {

/// What stages take and return: an array of the graph, with what is known of each of its axes.
struct Variable {
  ArrayId array = 0;
  std::vector<Axis> axes;
};

/// A small float64 array that a stage finds beside its result, such as a carrier. A run reports its values.
struct ReadingArray {
  std::string name;
  std::string unit;
  ArrayId array = 0;
  /// The magnitudes of its values lie between these, so that a later stage can plan for all of them.
  double min_magnitude = 0;
  double max_magnitude = std::numeric_limits<double>::infinity();
  /// If it has a value for each of some axes: which those are, counted from the start and from the end.
  Shape axes;
  Shape axes_from_end;
};

}  // namespace refocal
