#pragma once

// Which colour stands for which value.

#include "preview/picture.hpp"

namespace refocal {

/// The coloured scales change evenly in lightness, and tell their halves apart by blue against a warm hue, which the
/// colour-blind see too.
enum class Scale : std::uint8_t {
  /// From black to white.
  grey,
  /// Blue below 0, white at 0 and red above it.
  diverging,
  /// From dark through blue, light and orange to dark again.
  cyclic,
};

/// The values at the ends of a scale.
struct ScaleLimits {
  double low = 0;
  double high = 0;

  [[nodiscard]] double span() const { return high - low; }
  bool operator==(const ScaleLimits&) const = default;
};

/// A value beyond the limits gets the colour of the nearer one, or goes round a cyclic scale again. NaN is black.
class ColourScale {
 public:
  ColourScale(Scale scale, ScaleLimits limits);

  [[nodiscard]] const ScaleLimits& limits() const { return limits_; }
  [[nodiscard]] Colour colour_of(double value) const;

 private:
  /// How far along the scale a value lies, from 0 to 1.
  [[nodiscard]] double share_of(double value) const;

  Scale scale_;
  ScaleLimits limits_;
  std::vector<Colour> colours_;
};

}  // namespace refocal
