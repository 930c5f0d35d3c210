#pragma once

// Where things lie, and the rays between them. Units are SI, and z is depth.

#include <vector>

#include "engine/core/index.hpp"

namespace refocal::simulate {

struct Point {
  double x = 0;
  double y = 0;
  double z = 0;
};

/// With both ends, as a range in a pipeline has them.
std::vector<double> evenly(double first, double last, Index count);

/// Ring after ring, on the half of a sphere round the origin that has z > 0. Each point has the same share of its area.
std::vector<Point> bowl(double radius, Index rings, Index points_per_ring);

/// x, y and z of each in turn: an array of N x 3.
std::vector<double> coordinates_of(const std::vector<Point>& points);

/// Flat layers. The first goes on above z = 0, and the last has no end.
struct Medium {
  std::vector<double> speeds;
  /// One fewer.
  std::vector<double> thicknesses;
};

struct Ray {
  double seconds = 0;
  /// Of its angle to the z axis, in the first layer.
  double sine = 0;
};

/// The ray that Snell's law gives, from a point in the first layer.
Ray trace_ray(const Medium& medium, Point from, Point to);

}  // namespace refocal::simulate
