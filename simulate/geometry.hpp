#pragma once

// Describes positions and the rays between them. Units are SI, and z is depth.

#include <optional>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal::simulate {

struct Point {
  double x = 0;
  double y = 0;
  double z = 0;
};

/// Returns evenly spaced values that include both ends, as a range in a pipeline does.
std::vector<double> evenly(double first, double last, Index count);

/// Returns points, ring after ring, on the half with z > 0 of a sphere about the origin. Each has the same share of its
/// area.
std::vector<Point> bowl(double radius, Index rings, Index points_per_ring);

/// Lays the points out as an array of N x 3.
std::vector<double> coordinates_of(const std::vector<Point>& points);

/// A round bar along y. Rays enter it in the plane y = 0, and only to reach a point inside.
struct Bar {
  Point centre;
  double radius = 0;
  double speed = 0;

  /// The point of its surface that lies at this angle from the top, towards +x.
  [[nodiscard]] Point surface_at(double angle) const;
};

/// Flat layers. The first goes on above z = 0, and the last has no end.
struct Medium {
  std::vector<double> speeds;
  /// The last layer has no thickness, so there is one fewer than there are speeds.
  std::vector<double> thicknesses;
  /// It lies in the first layer.
  std::optional<Bar> bar;
};

struct Ray {
  double seconds = 0;
  /// The sine of the ray's angle to the z axis, in the first layer.
  double sine = 0;
};

/// The ray that Snell's law gives, from a point in the first layer.
Ray trace_ray(const Medium& medium, Point from, Point to);

}  // namespace refocal::simulate
