#include "stages/fft/reciprocal_axis.hpp"

#include <algorithm>

#include "engine/core/units.hpp"

namespace refocal {
namespace {

constexpr std::string_view kFrequencySuffix = "_frequency";

std::string reciprocal_name(const std::string& name) {
  // The second axis of one name has a number after it, which it keeps.
  const std::size_t end = name.find_last_not_of("_0123456789") + 1;
  if (!name.substr(0, end).ends_with(kFrequencySuffix)) return name + std::string(kFrequencySuffix);
  return name.substr(0, end - kFrequencySuffix.size()) + name.substr(end);
}

}  // namespace

std::optional<SampleSpacing> spacing_of_bins(Axis axis) {
  if (std::optional<SampleSpacing> spacing = spacing_of(axis)) return spacing;
  std::ranges::rotate(axis.coordinates, axis.coordinates.begin() + ceil_div(std::ssize(axis.coordinates), 2));
  axis.exact.clear();
  return spacing_of(axis);
}

SampleSpacing reciprocal_of(const SampleSpacing& spacing, Index size) {
  const double step = 1 / (spacing.step * static_cast<double>(size));
  // The CF conventions write a time as "seconds since 1970-01-01", and its origin does not matter here.
  const std::string unit = spacing.unit.substr(0, spacing.unit.find(" since "));
  if (const auto seconds = size_in("s", unit)) return {"frequency", "Hz", step / *seconds};
  if (const auto hertz = size_in("Hz", unit)) return {"time", "s", step / *hertz};
  const std::string name = reciprocal_name(spacing.name);
  if (const auto metres = size_in("m", unit)) return {name, "1/m", step / *metres};
  if (unit.empty()) return {name, "", step};
  const bool is_compound = unit.find_first_of("/ ") != std::string::npos;
  if (!unit.starts_with("1/")) return {name, is_compound ? "1/(" + unit + ")" : "1/" + unit, step};
  const bool is_bracketed = unit.starts_with("1/(") && unit.ends_with(')');
  return {name, is_bracketed ? unit.substr(3, unit.size() - 4) : unit.substr(2), step};
}

}  // namespace refocal
