#include "engine/core/slice.hpp"

namespace refocal {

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
    for (Index i = 0; axis.is_known() && i < slice.count; ++i) {
      const Index sample = slice.first + i * slice.step;
      kept.back().coordinates.push_back(axis.coordinates[sample]);
      if (!axis.exact.empty()) kept.back().exact.push_back(axis.exact[sample]);
    }
  }
  return kept;
}

}  // namespace refocal
