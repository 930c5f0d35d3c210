#include "preview/colour_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace refocal {
namespace {

// Hues in Oklab, in degrees.
constexpr double kBlueHue = 258;
constexpr double kRedHue = 32;
constexpr double kOrangeHue = 58;

/// The transfer curve of sRGB.
std::uint8_t encode_srgb(double light) {
  light = std::clamp(light, 0.0, 1.0);
  const double level = light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
  return static_cast<std::uint8_t>(std::lround(255 * level));
}

/// Oklab (Ottosson, 2020) is a space of colours in which equal steps look equal.
Colour from_oklab(double lightness, double chroma, double hue) {
  const double a = chroma * std::cos(hue * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

/// Lightness falls in a straight line from the middle to both ends. Chroma follows an arc that stays within sRGB.
Colour colour_along(Scale scale, double share) {
  if (scale == Scale::grey) return grey(static_cast<std::uint8_t>(std::lround(255 * share)));
  const double away = std::abs(2 * share - 1);
  const double arc = std::numbers::pi * away;
  if (scale == Scale::diverging)
    return from_oklab(0.97 - 0.55 * away, 0.15 * std::sin(0.6 * arc), share < 0.5 ? kBlueHue : kRedHue);
  return from_oklab(0.92 - 0.62 * away, 0.125 * std::sin(arc), share < 0.5 ? kBlueHue : kOrangeHue);
}

}  // namespace

ColourScale::ColourScale(Scale scale, ScaleLimits limits) : scale_(scale), limits_(limits) {
  // Grey has 256 levels. The others have an even number of steps, so that one colour is the middle.
  const int steps = scale == Scale::grey ? 255 : 512;
  for (int step = 0; step <= steps; ++step) colours_.push_back(colour_along(scale, static_cast<double>(step) / steps));
}

double ColourScale::share_of(double value) const {
  const auto [low, high] = limits_;
  if (scale_ == Scale::diverging) {
    const double reach = std::max(-low, high);
    return reach > 0 ? 0.5 + 0.5 * std::clamp(value, low, high) / reach : 0.5;
  }
  // Halves, since the difference of two doubles may overflow.
  const double share = (value / 2 - low / 2) / (high / 2 - low / 2);
  return scale_ == Scale::cyclic ? share - std::floor(share) : std::clamp(share, 0.0, 1.0);
}

Colour ColourScale::colour_of(double value) const {
  const double share = share_of(value);
  if (std::isnan(value) || std::isnan(share)) return kBlack;
  return colours_[std::lround(share * static_cast<double>(colours_.size() - 1))];
}

}  // namespace refocal
