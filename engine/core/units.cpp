#include "engine/core/units.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "engine/core/text.hpp"

namespace refocal {
namespace {

std::optional<double> size_of_prefix(std::string_view prefix) {
  // The micro sign and the Greek mu both occur.
  static const std::map<std::string, double, std::less<>> kPrefixes{
      {"", 1},       {"T", 1e12},     {"G", 1e9},      {"M", 1e6},      {"k", 1e3},       {"K", 1e3},
      {"d", 1e-1},   {"c", 1e-2},     {"m", 1e-3},     {"u", 1e-6},     {"\u00b5", 1e-6}, {"\u03bc", 1e-6},
      {"n", 1e-9},   {"p", 1e-12},    {"f", 1e-15},    {"tera", 1e12},  {"giga", 1e9},    {"mega", 1e6},
      {"kilo", 1e3}, {"centi", 1e-2}, {"milli", 1e-3}, {"micro", 1e-6}, {"nano", 1e-9},   {"pico", 1e-12}};
  // Only a symbol has a meaning in its case.
  const auto found = kPrefixes.find(prefix.size() > 2 ? lower_case(prefix) : std::string(prefix));
  return found == kPrefixes.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<double> size_in(std::string_view base, std::string_view unit) {
  struct Name {
    std::string_view base;
    std::string_view spelling;
    double size = 1;
  };
  static constexpr std::array kNames{Name{"m", "m"},
                                     Name{"m", "metre"},
                                     Name{"m", "meter"},
                                     Name{"m", "micron", 1e-6},
                                     Name{"m", "angstrom", 1e-10},
                                     Name{"m", "\u00c5", 1e-10},
                                     Name{"s", "s"},
                                     Name{"s", "sec"},
                                     Name{"s", "second"},
                                     Name{"s", "min", 60},
                                     Name{"Hz", "hz"},
                                     Name{"Hz", "hertz"}};
  unit = trimmed(unit);
  const std::string small = lower_case(unit);
  for (const Name& name : kNames) {
    const bool is_plural = name.spelling.size() > 2 && small.ends_with('s');
    const std::string_view singular = std::string_view(small).substr(0, small.size() - (is_plural ? 1 : 0));
    if (name.base != base || !singular.ends_with(name.spelling)) continue;
    if (const auto prefix = size_of_prefix(unit.substr(0, singular.size() - name.spelling.size())))
      return *prefix * name.size;
  }
  return std::nullopt;
}

bool is_scaled_unit(std::string_view unit) {
  // The CF conventions write a speed as "m s-1".
  const bool is_product = unit.ends_with("-1");
  if (const std::size_t cut = unit.find(is_product ? ' ' : '/'); cut != std::string_view::npos) {
    const std::optional<double> length = size_in("m", unit.substr(0, cut));
    // What is no time, such as a pixel, scales nothing.
    return length &&
           *length != size_in("s", unit.substr(cut + 1, unit.size() - cut - (is_product ? 3 : 1))).value_or(1);
  }
  return std::ranges::any_of(std::array{"m", "s", "Hz"},
                             [&](const char* base) { return size_in(base, unit).value_or(1) != 1; });
}

}  // namespace refocal
