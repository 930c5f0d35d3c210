#pragma once

// How far apart the samples of an axis lie, as its coordinates show or as a stage's options state.

#include "pipeline/stage.hpp"

namespace refocal {

/// An evenly sampled axis, of any length.
struct SampleSpacing {
  std::string name;
  std::string unit;
  /// It is negative if the coordinates fall.
  double step = 1;

  /// The axis whose sample i lies at (first + i * stride) * step. It is unknown if it is too long for coordinates.
  [[nodiscard]] Axis axis(Index count, double first = 0, double stride = 1) const;
};

/// Returns nothing unless the axis has two or more coordinates, and they are even.
std::optional<SampleSpacing> spacing_of(const Axis& axis);

/// The options `sample_rate` and `spacing`. `of_what` ends their help.
Option sample_rate_option(Option::Kind kind, std::string_view of_what);
Option spacing_option(Option::Kind kind, std::string_view of_what);

/// What one of those two options states for each of `count` axes. It is empty if neither is given.
std::vector<SampleSpacing> stated_spacings(const Options& options, std::size_t count);

/// Returns `name`, with a number after it if one of the axes has that name already.
std::string unused_axis_name(const std::string& name, const std::vector<Axis>& axes);

}  // namespace refocal
