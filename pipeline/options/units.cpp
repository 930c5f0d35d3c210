#include "pipeline/options/units.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "engine/core/text.hpp"

namespace refocal {

std::optional<double> size_in(std::string_view base, std::string_view unit) {
  // The micro sign and the Greek mu both occur.
  static const std::map<std::string_view, double> kPrefixes{
      {"", 1},         {"G", 1e9},     {"giga", 1e9},    {"M", 1e6},       {"mega", 1e6},
      {"k", 1e3},      {"kilo", 1e3},  {"c", 1e-2},      {"centi", 1e-2},  {"m", 1e-3},
      {"milli", 1e-3}, {"u", 1e-6},    {"\u00b5", 1e-6}, {"\u03bc", 1e-6}, {"micro", 1e-6},
      {"n", 1e-9},     {"nano", 1e-9}, {"p", 1e-12},     {"pico", 1e-12}};
  struct Name {
    std::string_view base;
    std::string_view spelling;
    double size = 1;
  };
  static constexpr std::array kNames{
      Name{"m", "m"}, Name{"m", "metre"}, Name{"m", "meter"},  Name{"m", "micron", 1e-6}, Name{"m", "angstrom", 1e-10},
      Name{"s", "s"}, Name{"s", "sec"},   Name{"s", "second"}, Name{"Hz", "hz"},          Name{"Hz", "hertz"}};
  unit = trimmed(unit);
  const std::string small = lower_case(unit);
  for (const Name& name : kNames) {
    const bool is_plural = name.spelling.size() > 2 && small.ends_with('s');
    const std::string_view singular = std::string_view(small).substr(0, small.size() - (is_plural ? 1 : 0));
    if (name.base != base || !singular.ends_with(name.spelling)) continue;
    const auto prefix = kPrefixes.find(unit.substr(0, singular.size() - name.spelling.size()));
    if (prefix != kPrefixes.end()) return prefix->second * name.size;
  }
  return std::nullopt;
}

bool is_scaled_unit(std::string_view unit) {
  if (const std::size_t slash = unit.find('/'); slash != std::string_view::npos) {
    const std::optional<double> length = size_in("m", unit.substr(0, slash));
    const std::optional<double> time = size_in("s", unit.substr(slash + 1));
    return length && time && *length != *time;
  }
  return std::ranges::any_of(std::array{"m", "s", "Hz"},
                             [&](const char* base) { return size_in(base, unit).value_or(1) != 1; });
}

}  // namespace refocal
