#pragma once

#include <functional>
#include <optional>

#include "engine/core/axis.hpp"
#include "engine/runtime/endpoint.hpp"
#include "preview/shading.hpp"

namespace refocal {

/// What becomes of the axes that are not shown.
enum class Projection : std::uint8_t { slice, max, mean };

struct View {
  /// The axes that run down and across; negative numbers count from the last. Default: the last two, depth first.
  std::vector<Index> axes;
  Projection projection = Projection::slice;
  /// The slice's index along each other axis. Default: the middle.
  std::vector<Index> index;
  /// Shows this many decibels below the peak.
  std::optional<double> decibels;
  bool phase = false;
  Shading shading;
  /// Larger arrays are binned down to this many pixels along each axis. A margin comes on top.
  Index longest_side = 2048;
  /// Ignores the axes' coordinates.
  bool plain = false;
  /// Draws the margin even if no axis that is shown has coordinates.
  bool labels = false;
  /// Reads every sample. Otherwise a huge array gives only evenly spaced ones, and `on_thinning` is then called.
  bool exact = false;
  std::function<void()> on_thinning;
};

/// Shows complex values by magnitude, and NaN and Inf as black. `poll` is called often, and may throw to stop.
/// `axes` is empty, or has one for each of the source's. If one that is shown is known, samples are drawn where they
/// lie, within a margin with labels and a colour bar. Otherwise the picture is their bare pixels.
/// A lone signal is drawn as a line plot, unless the view is plain or names a colour scale.
Picture render(Source& source, const View& view, const std::function<void()>& poll, const std::vector<Axis>& axes = {});

}  // namespace refocal
