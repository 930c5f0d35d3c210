#include "io/formats/tiff/dimension.hpp"

#include <tiff.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/core/units.hpp"

namespace refocal::tiff {
namespace {

Spacing stated_side(const Tags& tags, Index resolution_tag) {
  const double resolution = tags.rational(resolution_tag);
  const Index unit = tags.integer(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  if (resolution == 0 || resolution == 1 || (unit != RESUNIT_INCH && unit != RESUNIT_CENTIMETER)) return {};
  // Programs that know no size write a screen's 72 or 96 dots an inch.
  const double per_inch = unit == RESUNIT_INCH ? resolution : resolution * 2.54;
  if (std::abs(per_inch - 72) < 0.1 || std::abs(per_inch - 96) < 0.1) return {};
  return in_si_units({1 / resolution, unit == RESUNIT_INCH ? "inch" : "cm"});
}

}  // namespace

Shape lengths_of(const Dimensions& dimensions) {
  Shape shape;
  for (const Dimension& dimension : dimensions) shape.push_back(dimension.length);
  return shape;
}

std::string axis_name(char letter) {
  static const std::map<char, std::string> kNames{{'X', "x"},        {'Y', "y"},      {'Z', "z"},        {'T', "t"},
                                                  {'C', "channel"},  {'A', "angle"},  {'P', "phase"},    {'R', "tile"},
                                                  {'H', "lifetime"}, {'E', "lambda"}, {'L', "exposure"}, {'V', "event"},
                                                  {'M', "mosaic"}};
  const auto found = kNames.find(letter);
  return found == kNames.end() ? "" : found->second;
}

Spacing in_si_units(Spacing spacing) {
  const auto scaled = [&](double size, const char* base) {
    return Spacing{spacing.step * size, base, spacing.origin * size};
  };
  if (spacing.unit == "inch" || spacing.unit == "in") return scaled(0.0254, "m");
  if (spacing.unit == "h" || spacing.unit == "hr" || spacing.unit == "hour") return scaled(3600, "s");
  for (const char* base : {"m", "s"}) {
    if (const std::optional<double> size = size_in(base, spacing.unit)) return scaled(*size, base);
  }
  if (spacing.unit == "pixel" || spacing.unit == "pixels") spacing.unit.clear();
  return spacing;
}

PixelSize stated_pixel_size(const Tags& tags) {
  return {stated_side(tags, TIFFTAG_YRESOLUTION), stated_side(tags, TIFFTAG_XRESOLUTION)};
}

std::vector<Axis> axes_of(const Dimensions& dimensions) {
  constexpr Index kMaxAxisLength = 1 << 24;
  std::vector<Axis> axes;
  for (const auto& [length, name, stated] : dimensions) {
    const bool is_usable =
        !name.empty() && length <= kMaxAxisLength && std::ranges::count(axes, name, &Axis::name) == 0;
    Axis& axis = axes.emplace_back();
    if (!is_usable) continue;
    const bool is_spaced = stated.step != 0 && std::isfinite(stated.origin + stated.step * static_cast<double>(length));
    const Spacing spacing = is_spaced ? stated : Spacing{.step = 1};
    axis = {name, spacing.unit, std::vector<double>(length)};
    for (Index i = 0; i < length; ++i) axis.coordinates[i] = spacing.origin + spacing.step * static_cast<double>(i);
  }
  return axes;
}

}  // namespace refocal::tiff
