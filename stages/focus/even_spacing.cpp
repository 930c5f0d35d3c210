#include "stages/focus/even_spacing.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/text.hpp"

namespace refocal {

double even_step(const Value& option, std::string_view name, const std::vector<double>& coordinates,
                 std::string_view advice) {
  const double first = coordinates.front();
  const double last = coordinates.back();
  const double step = (last - first) / static_cast<double>(std::max<std::size_t>(coordinates.size() - 1, 1));
  // They may have been stored in single precision.
  const double slack = 1e-3 * std::abs(step) + 3e-7 * std::max(std::abs(first), std::abs(last));
  for (std::size_t i = 1; i < coordinates.size(); ++i) {
    const double even = first + step * static_cast<double>(i);
    if (step == 0) option.fail(text("{} must be evenly spaced, but starts and ends at {:g}", name, even));
    if (std::abs(coordinates[i] - even) > slack) {
      option.fail(
          text("{} must be evenly spaced, but has {:g} where {:g} would be{}", name, coordinates[i], even, advice));
    }
  }
  return step;
}

}  // namespace refocal
