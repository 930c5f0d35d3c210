#include "stages/focus/spaced_axis.hpp"

#include <cmath>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace refocal {

Axis spaced_axis(Axis known, std::string name, Index count, double spacing, std::vector<std::string>& warnings) {
  if (const std::optional<double> unit = size_in("m", known.unit);
      unit && count > 0 && std::ssize(known.coordinates) == count) {
    for (double& coordinate : known.coordinates) coordinate *= *unit;
    known.unit = 'm';
    known.exact.clear();
    const double span = std::abs(known.coordinates.back() - known.coordinates.front());
    if (std::abs(span - spacing * static_cast<double>(count - 1)) < spacing / 2) return known;
    warnings.push_back(text("spacing is {:g} along {}, but the input's coordinates there are {:g} m apart", spacing,
                            name, span / static_cast<double>(count - 1)));
  }
  Axis axis{std::move(name), "m"};
  if (count > kMaxCoordinates || !std::isfinite(spacing * static_cast<double>(count))) return axis;
  for (Index i = 0; i < count; ++i) axis.coordinates.push_back(static_cast<double>(i) * spacing);
  return axis;
}

}  // namespace refocal
