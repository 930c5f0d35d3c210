#include "preview/shading.hpp"

#include <algorithm>
#include <numbers>

namespace refocal {
namespace {

/// A wrapped angle comes this close to both ends of its turn, and passes them only by rounding. Both are in turns.
constexpr double kWrapGap = 0.005;
constexpr double kWrapRounding = 1e-4;
/// Values swing about 0 if the weaker sign reaches this share of the stronger, and the median stays within it.
constexpr double kBalance = 0.25;

bool is_degrees(std::string_view unit) {
  return unit == "deg" || unit == "degree" || unit == "degrees" || unit == "\xC2\xB0";
}

bool is_velocity(std::string_view unit) { return unit.ends_with("m/s") || unit.ends_with("m s-1") || unit == "km/h"; }

bool fills(const ScaleLimits& extremes, const ScaleLimits& turn) {
  const auto is_near = [&](double gap) { return gap >= -kWrapRounding * turn.span() && gap <= kWrapGap * turn.span(); };
  return is_near(extremes.low - turn.low) && is_near(turn.high - extremes.high);
}

bool swings_about_zero(const Levels& levels) {
  const ScaleLimits limits = automatic_limits(levels);
  const double bound = kBalance * std::max(-limits.low, limits.high);
  if (std::min(-limits.low, limits.high) <= bound) return false;
  const ScaleLimits middle = percentile_limits(levels, 50);
  return middle.low <= bound && middle.high >= -bound;
}

Scale expected_scale(const Shading& shading, const Levels& levels) {
  const bool hides_a_sign = shading.limits && (shading.limits->low >= 0 || shading.limits->high <= 0);
  // The 0 of decibels is only a reference.
  if (hides_a_sign || shading.unit.starts_with("dB")) return Scale::grey;
  return is_velocity(shading.unit) || swings_about_zero(levels) ? Scale::diverging : Scale::grey;
}

}  // namespace

ScaleLimits full_turn(std::string_view unit) {
  const double half = is_degrees(unit) ? 180 : std::numbers::pi;
  return {-half, half};
}

std::optional<ScaleLimits> choose_turn(const Shading& shading, const ScaleLimits& extremes) {
  const ScaleLimits centred = full_turn(shading.unit);
  const ScaleLimits positive{0, centred.span()};
  if (shading.scale == Scale::cyclic) return shading.limits.value_or(fills(extremes, positive) ? positive : centred);
  const bool may_be_angle = shading.unit.empty() || shading.unit.starts_with("rad") || is_degrees(shading.unit);
  if (shading.scale || shading.limits || shading.percentile || !may_be_angle) return std::nullopt;
  if (fills(extremes, centred)) return centred;
  // Many images start at 0, so this range is no sign of an angle by itself.
  if (!shading.unit.empty() && fills(extremes, positive)) return positive;
  return std::nullopt;
}

ColourScale choose_scale(const Shading& shading, const Levels& levels) {
  const Scale scale = shading.scale ? *shading.scale : expected_scale(shading, levels);
  if (shading.limits) return {scale, *shading.limits};
  const ScaleLimits limits =
      shading.percentile ? percentile_limits(levels, *shading.percentile) : automatic_limits(levels);
  const double reach = std::max(-limits.low, limits.high);
  return {scale, scale == Scale::diverging ? ScaleLimits{-reach, reach} : limits};
}

}  // namespace refocal
