#include "simulate/geometry.hpp"

#include <algorithm>
#include <numeric>

#include "engine/core/error.hpp"

namespace refocal::simulate {
namespace {

/// The part of a ray that lies in one layer.
struct Segment {
  double height;
  double speed;
};

std::vector<Segment> segments_between(const Medium& medium, double from, double to) {
  std::vector<Segment> segments;
  double bottom = 0;
  for (std::size_t layer = 0; from < to; ++layer) {
    bottom = layer < medium.thicknesses.size() ? std::min(bottom + medium.thicknesses[layer], to) : to;
    segments.push_back({bottom - from, medium.speeds[layer]});
    from = bottom;
  }
  return segments;
}

/// By Snell's law, sine / speed is the same in each layer. A ray's lateral offset grows with that slowness, so
/// bisection finds it.
Ray refract(const std::vector<Segment>& segments, double aside) {
  constexpr int kHalvings = 50;
  double low = 0;
  double high = 1 / std::ranges::max(segments, {}, &Segment::speed).speed;
  double seconds = 0;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double slowness = (low + high) / 2;
    double offset = 0;
    seconds = 0;
    for (const auto [height, speed] : segments) {
      const double sine = slowness * speed;
      const double length = height / std::sqrt(1 - sine * sine);
      offset += length * sine;
      seconds += length / speed;
    }
    (offset < aside ? low : high) = slowness;
  }
  return {seconds, low * segments.front().speed};
}

Ray straight(Point from, Point to, double speed) {
  const double length = distance(from, to);
  return {length / speed, length > 0 ? distance(from, {to.x, to.y, from.z}) / length : 0};
}

/// By Fermat's principle, the ray enters where its time is least. That is between the angles of its two ends, where
/// ever finer scans find it. Bisection would not do, as the time may have two minima.
Ray enter(const Bar& bar, double outer_speed, Point from, Point to) {
  REFOCAL_CHECK(from.y == 0 && to.y == 0);
  constexpr int kScans = 4;
  constexpr Index kSteps = 32;
  const auto angle_of = [&](Point point) { return std::atan2(point.x - bar.centre.x, bar.centre.z - point.z); };
  const auto ray_at = [&](double angle) {
    const Point entry = bar.surface_at(angle);
    Ray ray = straight(from, entry, outer_speed);
    ray.seconds += distance(entry, to) / bar.speed;
    return ray;
  };
  double best = std::midpoint(angle_of(from), angle_of(to));
  double reach = angle_of(to) - best;
  for (int scan = 0; scan < kScans; ++scan) {
    best = std::ranges::min(evenly(best - reach, best + reach, kSteps + 1), {},
                            [&](double angle) { return ray_at(angle).seconds; });
    reach *= 2.0 / kSteps;
  }
  return ray_at(best);
}

}  // namespace

Point Bar::surface_at(double angle) const {
  return {centre.x + radius * std::sin(angle), 0, centre.z - radius * std::cos(angle)};
}

std::vector<double> evenly(double first, double last, Index count) {
  std::vector<double> values;
  const auto steps = static_cast<double>(std::max<Index>(count - 1, 1));
  for (Index i = 0; i < count; ++i) values.push_back(std::lerp(first, last, static_cast<double>(i) / steps));
  return values;
}

double distance(Point a, Point b) {
  // std::hypot is several times as slow, and no length here is near overflow.
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
}

std::vector<Point> path_through(const std::vector<Point>& corners, double step) {
  std::vector<Point> points;
  for (std::size_t corner = 0; corner + 1 < corners.size(); ++corner) {
    const Point from = corners[corner];
    const Point to = corners[corner + 1];
    for (const double share : evenly(0, 1, std::lround(distance(from, to) / step) + 1))
      points.push_back(
          {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share), std::lerp(from.z, to.z, share)});
    points.pop_back();
  }
  return points;
}

std::vector<Point> circle(Point centre, double radius, Index count) {
  std::vector<Point> points;
  for (const double angle : evenly(0, kTwoPi, count + 1))
    points.push_back({centre.x + radius * std::cos(angle), centre.y + radius * std::sin(angle), centre.z});
  points.pop_back();
  return points;
}

std::vector<Point> spiral(double radius, double height, Index count) {
  constexpr double kLastAngle = 17;
  std::vector<Point> points;
  // Equal steps of the angle's square are equal steps along the spiral.
  for (const double share : evenly(0.04, 1, count)) {
    const double out = std::sqrt(share);
    const double angle = kLastAngle * out;
    points.push_back({radius * out * std::cos(angle), radius * out * std::sin(angle), height * (share - 0.5)});
  }
  return points;
}

std::vector<Point> along_x(const std::vector<double>& coordinates) {
  std::vector<Point> points;
  for (const double x : coordinates) points.push_back({x});
  return points;
}

std::vector<Point> bowl(double radius, Index rings, Index points_per_ring) {
  std::vector<Point> points;
  for (Index ring = 0; ring < rings; ++ring) {
    // Slices of a sphere that are equally thick have equal areas.
    const double z = radius * (static_cast<double>(ring) + 0.5) / static_cast<double>(rings);
    const double across = std::sqrt(radius * radius - z * z);
    // Each ring is rotated by its own angle, so that no two line up.
    const double twist = std::fmod(static_cast<double>(ring) * std::numbers::phi, 1);
    for (Index i = 0; i < points_per_ring; ++i) {
      const double angle = kTwoPi * (static_cast<double>(i) + twist) / static_cast<double>(points_per_ring);
      points.push_back({across * std::cos(angle), across * std::sin(angle), z});
    }
  }
  return points;
}

std::vector<double> coordinates_of(const std::vector<Point>& points) {
  std::vector<double> values;
  for (const auto [x, y, z] : points) values.insert(values.end(), {x, y, z});
  return values;
}

Ray trace_ray(const Medium& medium, Point from, Point to) {
  REFOCAL_CHECK(medium.speeds.size() == medium.thicknesses.size() + 1);
  const auto in_first_layer = [&](Point point) {
    return medium.thicknesses.empty() || point.z <= medium.thicknesses.front();
  };
  REFOCAL_CHECK(in_first_layer(from));
  if (const std::optional<Bar>& bar = medium.bar; bar && distance(to, bar->centre) < bar->radius)
    return enter(*bar, medium.speeds.front(), from, to);
  if (in_first_layer(to)) return straight(from, to, medium.speeds.front());
  return refract(segments_between(medium, from.z, to.z), std::hypot(to.x - from.x, to.y - from.y));
}

}  // namespace refocal::simulate
