#include "preview/curve.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace refocal {
namespace {

constexpr Index kWidth = 800;
/// The plot is this many times as wide as it is high.
constexpr Index kElongation = 2;
/// The line stays this many times its thickness clear of the frame, above and below.
constexpr Index kClearance = 4;
constexpr Index kThickness = 2;
constexpr Colour kInk{31, 100, 180};
constexpr Colour kGrid = grey(225);

/// The rows that a bin's values cover in its column.
struct Bar {
  Index column = 0;
  Index top = 0;
  Index bottom = 0;
};

void draw_line(Picture& plot, Index from_column, Index from_row, Index to_column, Index to_row) {
  const Index steps = std::max({std::abs(to_column - from_column), std::abs(to_row - from_row), Index{1}});
  for (Index step = 0; step <= steps; ++step) {
    const Index column = from_column + ((to_column - from_column) * step / steps);
    const Index row = from_row + ((to_row - from_row) * step / steps);
    for (Index y = row; y < row + kThickness; ++y) {
      for (Index x = column; x < std::min(column + kThickness, plot.width); ++x) plot.pixels[y * plot.width + x] = kInk;
    }
  }
}

/// Between the rows of the two that are nearest to each other.
void join(Picture& plot, const Bar& left, const Bar& right) {
  const Index from = std::clamp(std::midpoint(right.top, right.bottom), left.top, left.bottom);
  draw_line(plot, left.column, from, right.column, std::clamp(from, right.top, right.bottom));
}

/// From 0 at the lower limit to 1 at the upper. A constant lies in the middle.
double share_of(double value, const ScaleLimits& limits) {
  // Halves, since the difference of two doubles may overflow.
  const double span = limits.high / 2 - limits.low / 2;
  return span > 0 ? std::clamp((value / 2 - limits.low / 2) / span, 0.0, 1.0) : 0.5;
}

}  // namespace

Index curve_width(Index longest_side) { return std::min(kWidth, longest_side); }

Picture draw_curve(const std::vector<ScaleLimits>& spans, const Ruler& across, const Bins& bins,
                   const ValueAxis& values) {
  constexpr Index kTop = kClearance * kThickness;
  const Index rows = std::max<Index>(across.pixels / kElongation - 2 * kTop, 1);
  Picture plot = filled(across.pixels, rows + 2 * kTop, kWhite);
  Labels labels = choose_labels(values, rows, dot_for(plot));
  for (Tick& tick : labels.ticks) {
    tick.pixel += kTop;
    paste(filled(plot.width, 1, kGrid), 0, tick.pixel, plot);
  }

  std::vector<Index> columns(spans.size());
  for (std::size_t group = 0; group < bins.of_group.size(); ++group)
    columns[bins.of_group[group]] = across.pixel_at(across.coordinates[group]);
  const auto row_of = [&](double value) {
    return kTop +
           static_cast<Index>(std::llround((1 - share_of(value, values.limits)) * static_cast<double>(rows - 1)));
  };
  const auto bar_of = [&](std::size_t bin) {
    return Bar{columns[bin], row_of(spans[bin].high), row_of(spans[bin].low)};
  };
  for (std::size_t bin = 0; bin < spans.size(); ++bin) {
    if (std::isnan(spans[bin].low)) continue;
    const Bar bar = bar_of(bin);
    draw_line(plot, bar.column, bar.top, bar.column, bar.bottom);
    if (bin > 0 && !std::isnan(spans[bin - 1].low)) join(plot, bar_of(bin - 1), bar);
  }
  return add_margin(std::move(plot), labels, across);
}

}  // namespace refocal
