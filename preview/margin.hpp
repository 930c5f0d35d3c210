#pragma once

// What is drawn round a labelled image: a frame, ticks, numbers, titles and a colour bar.

#include "preview/colour_scale.hpp"
#include "preview/ruler.hpp"

namespace refocal {

struct Tick {
  Index pixel = 0;
  std::string number;

  bool operator==(const Tick&) const = default;
};

struct Labels {
  /// "x (mm)".
  std::string title;
  std::vector<Tick> ticks;
};

enum class Direction : std::uint8_t { down, across };

/// Round numbers that do not touch when lettered with `dot`. The unit's prefix suits the coordinates, or `reach` if
/// that is larger.
Labels choose_labels(const Ruler& ruler, Direction direction, Index dot, double reach = 0);

struct ColourBar {
  ColourScale scale;
  /// What the values are, and their unit.
  std::string name;
  std::string unit;
};

/// The values that a colour bar or the side of a plot spans.
struct ValueAxis {
  ScaleLimits limits;
  std::string name;
  std::string unit;
};

/// For one that is `pixels` high, with its highest value at the top.
Labels choose_labels(const ValueAxis& values, Index pixels, Index dot);

/// The size of lettering that stays readable when a large image is shrunk to fit a screen.
Index dot_for(const Picture& image);

/// `down` is null for an image of one axis.
Picture add_margin(Picture image, const Ruler* down, const Ruler& across, const ColourBar& bar);

/// For a line plot, which has its values on the left.
Picture add_margin(Picture plot, const Labels& values, const Ruler& across);

}  // namespace refocal
