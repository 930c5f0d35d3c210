#include "engine/core/slice.hpp"

namespace refocal {
namespace {

/// A stream's endless axis lists its first two coordinates, and so does a slice of it that is too long to list.
std::vector<double> continued(const std::vector<double>& start, const Slice& slice) {
  constexpr Index kMaxListed = Index{1} << 20;
  std::vector<double> coordinates;
  for (Index i = 0; i < (slice.count > kMaxListed ? 2 : slice.count); ++i)
    coordinates.push_back(start.at(0) + static_cast<double>(slice.first + i * slice.step) * (start.at(1) - start[0]));
  return coordinates;
}

}  // namespace

std::vector<Slice> whole_slices(const Shape& shape) {
  std::vector<Slice> slices;
  for (const Index extent : shape) slices.push_back({.axis = slices.size(), .count = extent});
  return slices;
}

std::vector<Axis> slice_axes(const std::vector<Axis>& axes, const std::vector<Slice>& slices) {
  std::vector<Axis> kept;
  for (const Slice& slice : slices) {
    if (slice.dropped) continue;
    const Axis& axis = axes.at(slice.axis);
    kept.push_back({.name = axis.name, .unit = axis.unit, .attributes = axis.attributes});
    if (axis.is_known() && slice.first + (slice.count - 1) * slice.step >= std::ssize(axis.coordinates)) {
      kept.back().coordinates = continued(axis.coordinates, slice);
      continue;
    }
    for (Index i = 0; axis.is_known() && i < slice.count; ++i) {
      const Index sample = slice.first + i * slice.step;
      kept.back().coordinates.push_back(axis.coordinates[sample]);
      if (!axis.exact.empty()) kept.back().exact.push_back(axis.exact[sample]);
    }
  }
  return kept;
}

}  // namespace refocal
