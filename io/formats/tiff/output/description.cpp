#include "io/formats/tiff/output/description.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/text.hpp"

namespace refocal::tiff {
namespace {

/// ImageJ shows few decimals, so lengths get the unit that suits the step of x, or else of y or z.
std::pair<std::string, double> length_unit(const Hyperstack& stack) {
  for (const char letter : {'X', 'Y', 'Z'}) {
    const Spacing& spacing = stack.along(letter).spacing;
    if (spacing.unit != "m") continue;
    if (spacing.step < 1e-9) return {"nm", 1e9};
    if (spacing.step < 1e-3) return {"micron", 1e6};
    if (spacing.step < 1) return {"mm", 1e3};
    break;
  }
  return {"m", 1};
}

/// A unit is the user's text, and must not end its line, add a key or start one of Java's escapes.
std::string as_plain_unit(std::string unit) {
  std::ranges::replace_if(
      unit, [](char letter) { return letter < ' ' || letter > '~' || letter == '\\' || letter == '='; }, '_');
  return unit;
}

/// As ImageJ is to show it. It is one pixel if it is unknown, or beyond what TIFF's fractions can hold.
Spacing shown_spacing(const Hyperstack& stack, char letter) {
  Spacing spacing = stack.along(letter).spacing;
  if (spacing.unit == "m") {
    const auto [unit, per_metre] = length_unit(stack);
    spacing = {spacing.step * per_metre, unit, spacing.origin * per_metre};
  }
  if (!(spacing.step > 1e-9 && spacing.step < 1e9) || spacing.unit.empty()) return {1, "pixel"};
  return {spacing.step, as_plain_unit(spacing.unit), spacing.origin};
}

}  // namespace

Description describe_for_imagej(const Hyperstack& stack) {
  // Programs know the lines by their first word. Any release that ImageJ has had will do.
  std::string lines = text("ImageJ=1.53t\nimages={}\n", stack.planes());
  for (const auto& [letter, key] : {std::pair{'C', "channels"}, std::pair{'Z', "slices"}, std::pair{'T', "frames"}}) {
    if (stack.along(letter).length > 1) lines += text("{}={}\n", key, stack.along(letter).length);
  }
  if (stack.planes() > 1) lines += "hyperstack=true\nloop=false\n";
  if (stack.along('C').length > 1 && stack.along('S').length == 1) lines += "mode=grayscale\n";

  const Spacing x = shown_spacing(stack, 'X');
  const Spacing y = shown_spacing(stack, 'Y');
  const Spacing z = stack.along('Z').length > 1 ? shown_spacing(stack, 'Z') : Spacing{1, x.unit};
  if (x.unit != "pixel" || y.unit != "pixel" || z.unit != "pixel") lines += text("unit={}\n", x.unit);
  if (y.unit != x.unit) lines += text("yunit={}\n", y.unit);
  if (z.unit != x.unit) lines += text("zunit={}\n", z.unit);
  if (stack.along('Z').length > 1 && z.unit != "pixel") lines += text("spacing={:.15g}\n", z.step);
  for (const auto& [name, spacing] : {std::pair{'x', x}, std::pair{'y', y}, std::pair{'z', z}}) {
    const double origin = -spacing.origin / spacing.step;
    if (origin != 0 && std::isfinite(origin)) lines += text("{}origin={:.15g}\n", name, origin);
  }
  if (const Spacing& t = stack.along('T').spacing; t.step != 0) {
    lines += text("finterval={:.15g}\n", t.step);
    if (t.unit != "s") lines += text("tunit={}\n", t.unit.empty() ? "frame" : as_plain_unit(t.unit));
  }
  return {lines, 1 / y.step, 1 / x.step};
}

std::string describe_for_tifffile(const Hyperstack& stack, const Shape& shape, bool is_truncated) {
  if (shape.size() >= 2 && stack.letters.find('Q') == std::string::npos) return {};
  return text(R"({{"shape": {}, "axes": "{}"{}}})", format_position(shape), stack.letters,
              is_truncated ? R"(, "truncated": true)" : "");
}

}  // namespace refocal::tiff
