#pragma once

#include "engine/core/axis.hpp"
#include "io/formats/tiff/tags.hpp"

namespace refocal::tiff {

/// How far apart the samples of an axis lie.
struct Spacing {
  /// It is 0 if the file does not say.
  double step = 0;
  std::string unit;
  /// Where the first sample lies.
  double origin = 0;
};

struct PixelSize {
  Spacing y;
  Spacing x;
};

/// An axis of a series, as the file's metadata describes it.
struct Dimension {
  Index length = 1;
  /// It is empty if the file gives it no meaning.
  std::string name;
  Spacing spacing;
};

using Dimensions = std::vector<Dimension>;

Shape lengths_of(const Dimensions& dimensions);

/// The name for one of the letters that OME and tifffile give to axes. It is empty for one without a meaning.
std::string axis_name(char letter);

/// A length in metres or a time in seconds, where the unit is known to be one. Any other unit stays as it is.
Spacing in_si_units(Spacing spacing);

/// What the resolution tags say, unless that is only a program's default.
PixelSize stated_pixel_size(const Tags& tags);

/// A named axis without a spacing has its indices as coordinates.
std::vector<Axis> axes_of(const Dimensions& dimensions);

}  // namespace refocal::tiff
