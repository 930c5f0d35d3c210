#pragma once

// Describes positions and the rays between them. Units are SI, and z is depth.

#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "engine/core/index.hpp"

namespace refocal::simulate {

inline constexpr double kTwoPi = 2 * std::numbers::pi;
inline constexpr double kSpeedOfLight = 299792458;

/// Its peak is 1.
inline double gaussian(double offset, double deviation) {
  return std::exp(-offset * offset / (2 * deviation * deviation));
}

struct Point {
  double x = 0;
  double y = 0;
  double z = 0;
};

/// Returns evenly spaced values that include both ends, as a range in a pipeline does.
std::vector<double> evenly(double first, double last, Index count);

double distance(Point a, Point b);

/// Returns points about `step` apart, from the first corner through the others. The last corner is left out.
std::vector<Point> path_through(const std::vector<Point>& corners, double step);

/// Returns evenly spaced points on a circle in the plane of x and y.
std::vector<Point> circle(Point centre, double radius, Index count);

/// Returns evenly spaced points on a spiral of nearly three turns about the z axis, which climbs `height` on its way.
std::vector<Point> spiral(double radius, double height, Index count);

/// Returns the points on the x axis that have these coordinates.
std::vector<Point> along_x(const std::vector<double>& coordinates);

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
