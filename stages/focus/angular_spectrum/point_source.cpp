#include "stages/focus/angular_spectrum/point_source.hpp"

#include "engine/core/text.hpp"
#include "pipeline/formula.hpp"

namespace refocal {

PointSource::PointSource(const Value* source_distance) {
  if (source_distance == nullptr) return;
  curvature_ = 1 / source_distance->number;
  if (!is_finite(curvature_)) source_distance->refuse("a distance in metres");
}

double PointSource::to_plane_wave(const Value& option, double distance) const {
  const double shrinkage = 1 + curvature_ * distance;
  // The product may be a rounding error away from -1 at the source itself.
  constexpr double kLeastShrinkage = 1e-12;
  if (shrinkage < kLeastShrinkage) {
    option.fail(text("{} goes back {:g} m, which is to the source or behind it; source_distance is {:g} m", option.key,
                     -distance, 1 / curvature_));
  }
  return distance / shrinkage;
}

GainDistances PointSource::to_plane_wave(const Value& option, GainDistances distances, GraphBuilder& builder) const {
  if (curvature_ == 0 || !distances.of_frames) return distances;
  // The signs are not known yet, and a plane towards the source is magnified most.
  distances.range = {to_plane_wave(option, distances.range.nearest), -to_plane_wave(option, -distances.range.farthest)};
  distances.of_frames = add_formula(builder, text("x ./ (1 + {} * x)", curvature_), *distances.of_frames);
  return distances;
}

void PointSource::restore(std::vector<ReadingArray>& readings, const Value& search, GraphBuilder& builder) const {
  if (curvature_ == 0) return;
  for (ReadingArray& reading : readings) {
    if (reading.name != "scores")
      reading.array = add_formula(builder, text("x ./ (1 - {} * x)", curvature_), reading.array);
  }
  const auto [from, to] = as_interval(search);
  const DistanceRange range = DistanceRange::between(from, to);
  readings.front().min_magnitude = range.nearest;
  readings.front().max_magnitude = range.farthest;
}

void PointSource::demagnify(Axis& axis, double distance) const {
  for (double& coordinate : axis.coordinates) coordinate *= 1 + curvature_ * distance;
}

}  // namespace refocal
