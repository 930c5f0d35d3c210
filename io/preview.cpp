#include "io/preview.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/scan.hpp"

namespace refocal {
namespace {

constexpr double kBlank = std::numeric_limits<double>::quiet_NaN();

/// Which part of the array is read, and in which pixel each element lands.
struct Mapping {
  Region region;
  /// For each axis: samples a pixel, and the step between pixels, which is 0 for an axis that is not shown.
  Shape bin;
  Shape stride;
  Index width = 1;
  Index height = 1;
};

std::size_t within(Index number, Index count, std::string_view what) {
  if (number < -count || number >= count) {
    throw InputError(text("{} {} is out of range: there are {}, counted from 0", what, number, count));
  }
  return floor_mod(number, count);
}

std::vector<std::size_t> shown_axes(const Shape& shape, const View& view) {
  std::vector<std::size_t> shown;
  if (view.axes.empty()) {
    for (std::size_t axis = std::max<std::size_t>(shape.size(), 2) - 2; axis < shape.size(); ++axis)
      shown.push_back(axis);
    return shown;
  }
  for (const Index axis : view.axes) shown.push_back(within(axis, std::ssize(shape), "axis"));
  if (shown.size() != 2 || shown[0] == shown[1]) throw InputError("a picture needs two different axes");
  return shown;
}

Mapping map_pixels(const Shape& shape, const View& view) {
  if (element_count(shape) == 0) throw InputError(text("an array of {} has nothing to picture", format_shape(shape)));
  const std::vector<std::size_t> shown = shown_axes(shape, view);
  if (!view.index.empty() && view.index.size() + shown.size() != shape.size()) {
    throw InputError(text("a slice of {} needs {}, not {}", format_shape(shape),
                          counted(std::ssize(shape) - std::ssize(shown), "index", "indices"), view.index.size()));
  }
  Mapping mapping{whole(shape), Shape(shape.size(), 1), Shape(shape.size(), 0)};
  for (std::size_t i = shown.size(); i-- > 0;) {
    const std::size_t axis = shown[i];
    mapping.bin[axis] = ceil_div(shape[axis], view.longest_side);
    mapping.stride[axis] = mapping.width;
    (i + 1 == shown.size() ? mapping.width : mapping.height) = ceil_div(shape[axis], mapping.bin[axis]);
  }
  for (std::size_t axis = 0, given = 0; axis < shape.size(); ++axis) {
    if (mapping.stride[axis] != 0 || view.projection != Projection::slice) continue;
    const Index at =
        view.index.empty() ? shape[axis] / 2 : static_cast<Index>(within(view.index[given++], shape[axis], "index"));
    mapping.region[axis] = {at, 1};
  }
  return mapping;
}

/// Steps to the next position in storage order.
void advance(Shape& position, const Shape& shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (++position[axis] < shape[axis]) return;
    position[axis] = 0;
  }
}

std::vector<double> bin_levels(Source& source, const View& view, const Mapping& mapping,
                               const std::function<void()>& poll) {
  const bool by_magnitude = !view.phase && (source.spec().dtype.complex || view.decibels);
  const bool by_max = view.projection == Projection::max;
  std::vector<Number> totals(mapping.width * mapping.height);
  std::vector<Index> counts(totals.size());
  for_each_slab(mapping.region, [&](const Region& slab) {
    poll();
    const Shape shape = shape_of(slab);
    Shape position(shape.size());
    for (Number value : read_numbers(source, slab)) {
      Index pixel = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        pixel += (slab[axis].begin + position[axis]) / mapping.bin[axis] * mapping.stride[axis];
      }
      advance(position, shape);
      if (!is_finite(value)) continue;
      if (by_magnitude) value = std::abs(value);
      Number& total = totals[pixel];
      if (counts[pixel]++ == 0 || !by_max) {
        total += value;
      } else if (view.phase ? std::norm(value) > std::norm(total) : value.real() > total.real()) {
        total = value;
      }
    }
  });
  std::vector<double> levels(totals.size(), kBlank);
  for (std::size_t pixel = 0; pixel < levels.size(); ++pixel) {
    if (counts[pixel] == 0) continue;
    levels[pixel] =
        view.phase ? std::arg(totals[pixel]) : totals[pixel].real() / static_cast<double>(by_max ? 1 : counts[pixel]);
  }
  return levels;
}

}  // namespace

Picture render(Source& source, const View& view, const std::function<void()>& poll) {
  const Mapping mapping = map_pixels(source.spec().shape, view);
  std::vector<double> levels = bin_levels(source, view, mapping, poll);
  double black = kBlank;
  double white = kBlank;
  for (double& level : levels) {
    if (view.decibels) level = 20 * std::log10(level);
    black = std::fmin(black, level);
    white = std::fmax(white, level);
  }
  if (view.decibels) black = white - *view.decibels;
  if (view.phase) black = -(white = std::numbers::pi);

  Picture picture{mapping.width, mapping.height};
  for (const double level : levels) {
    const double share = (level - black) / (white - black);
    picture.pixels.push_back(share > 0 ? static_cast<std::uint8_t>(std::lround(255 * share)) : 0);
  }
  return picture;
}

}  // namespace refocal
