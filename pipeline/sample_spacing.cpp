#include "pipeline/sample_spacing.hpp"

#include <cmath>

#include "engine/core/even_step.hpp"
#include "engine/core/text.hpp"

namespace refocal {

Axis SampleSpacing::axis(Index count, double first, double stride) const {
  const auto at = [&](Index i) { return (first + static_cast<double>(i) * stride) * step; };
  // Only a stream's endless axis can do with its first two. Any other that is so long loses its coordinates.
  if (count > kMaxOptionElements) count = 2;
  if (!std::isfinite(at(0)) || !std::isfinite(at(count))) return {};
  Axis result{name, unit};
  result.coordinates.reserve(count);
  for (Index i = 0; i < count; ++i) result.coordinates.push_back(at(i));
  return result;
}

std::optional<SampleSpacing> spacing_of(const Axis& axis) {
  const std::optional<double> step = even_step(axis);
  if (!step) return std::nullopt;
  return SampleSpacing{axis.name, axis.unit, *step};
}

Option sample_rate_option(Option::Kind kind, std::string_view of_what) {
  return {
      .name = "sample_rate", .kind = kind, .help = text("the sampling rate of a signal in time, in hertz{}", of_what)};
}

Option spacing_option(Option::Kind kind, std::string_view of_what) {
  return {.name = "spacing",
          .kind = kind,
          .help = text("the distance between the samples of a signal in space, in metres{}", of_what)};
}

std::vector<SampleSpacing> stated_spacings(const Options& options, std::size_t count) {
  const Value* const rate = options.find("sample_rate");
  const Value* const spacing = options.find("spacing");
  if (rate != nullptr && spacing != nullptr) spacing->fail("give sample_rate or spacing, not both");
  if (rate == nullptr && spacing == nullptr) return {};
  std::vector<SampleSpacing> stated;
  for (const Value& item : as_per_axis(rate != nullptr ? *rate : *spacing, count)) {
    stated.push_back(rate != nullptr ? SampleSpacing{"time", "s", 1 / item.number}
                                     : SampleSpacing{"position", "m", item.number});
  }
  return stated;
}

std::string unused_axis_name(const std::string& name, const std::vector<Axis>& axes) {
  std::string unused = name;
  for (int number = 2; std::ranges::count(axes, unused, &Axis::name) > 0; ++number)
    unused = text("{}_{}", name, number);
  return unused;
}

}  // namespace refocal
