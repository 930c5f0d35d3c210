#include "preview/preview.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/tbb_executor.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "engine/runtime/slabs.hpp"
#include "io/sources/sliced.hpp"
#include "preview/margin.hpp"

namespace refocal {
namespace {

constexpr double kBlank = std::numeric_limits<double>::quiet_NaN();

/// The labelled image of one axis is this many times as wide as it is high.
constexpr Index kStripElongation = 8;

/// How one axis's samples are binned.
struct Binning {
  /// Neighbouring samples that are joined.
  Index group = 1;
  /// Each group's bin. Empty if they are in order, one a bin.
  std::vector<Index> bins;
  /// The step between bins, which is 0 for an axis that is not shown.
  Index stride = 0;

  [[nodiscard]] Index offset_of(Index sample) const {
    return (bins.empty() ? sample / group : bins[sample / group]) * stride;
  }
};

/// Which part of the array is read, and in which bin each element lands.
struct Mapping {
  Region region;
  std::vector<Binning> axes;
  Index width = 1;
  Index height = 1;
};

std::size_t within(Index number, Index count, std::string_view what) {
  if (number < -count || number >= count) {
    throw InputError(text("{} {} is out of range: there are {}, counted from 0", what, number, count));
  }
  return floor_mod(number, count);
}

std::vector<std::size_t> shown_axes(const Shape& shape, const View& view, const std::vector<Axis>& axes) {
  std::vector<std::size_t> shown;
  if (view.axes.empty()) {
    for (std::size_t axis = std::max<std::size_t>(shape.size(), 2) - 2; axis < shape.size(); ++axis)
      shown.push_back(axis);
    const auto is_depth = [&](std::size_t axis) {
      return !view.plain && !axes.empty() && axes[axis].name == kDepthAxis;
    };
    if (shown.size() == 2 && is_depth(shown[1]) && !is_depth(shown[0])) std::swap(shown[0], shown[1]);
    return shown;
  }
  for (const Index axis : view.axes) shown.push_back(within(axis, std::ssize(shape), "axis"));
  if (shown.size() != 2 || shown[0] == shown[1]) throw InputError("a picture needs two different axes");
  return shown;
}

Mapping map_pixels(const Shape& shape, const View& view, const std::vector<std::size_t>& shown) {
  if (!view.index.empty() && view.index.size() + shown.size() != shape.size()) {
    throw InputError(text("a slice of {} needs {}, not {}", format_shape(shape),
                          counted(std::ssize(shape) - std::ssize(shown), "index", "indices"), view.index.size()));
  }
  Mapping mapping{whole(shape), std::vector<Binning>(shape.size())};
  for (std::size_t i = shown.size(); i-- > 0;) {
    const std::size_t axis = shown[i];
    mapping.axes[axis] = {.group = ceil_div(shape[axis], view.longest_side), .stride = mapping.width};
    (i + 1 == shown.size() ? mapping.width : mapping.height) = ceil_div(shape[axis], mapping.axes[axis].group);
  }
  for (std::size_t axis = 0, given = 0; axis < shape.size(); ++axis) {
    if (mapping.axes[axis].stride != 0 || view.projection != Projection::slice) continue;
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

/// Steps along each axis that leave a quick picture's worth of samples, and one in each bin. It thins the slowest axes
/// most, since what is skipped along those is not read at all.
std::vector<Slice> thin_out(const Mapping& mapping, const View& view) {
  constexpr Index kQuickSamples = Index{1} << 25;
  std::vector<Slice> slices = whole_slices(shape_of(mapping.region));
  Index excess = view.exact ? 1 : ceil_div(element_count(shape_of(mapping.region)), kQuickSamples);
  for (const bool shown : {true, false}) {
    for (Slice& slice : slices) {
      const Binning& binning = mapping.axes[slice.axis];
      if ((binning.stride != 0) != shown) continue;
      slice.first = mapping.region[slice.axis].begin;
      slice.step = std::min(excess, shown ? binning.group : slice.count);
      if (shown && 2 * slice.step > binning.group) slice.step = binning.group;
      slice.count = ceil_div(slice.count, slice.step);
      excess = ceil_div(excess, slice.step);
    }
  }
  return slices;
}

std::vector<double> bin_levels(Source& source, const View& view, const Mapping& mapping,
                               const std::function<void()>& poll) {
  const bool by_magnitude = !view.phase && (source.spec().dtype.complex || view.decibels);
  const bool by_max = view.projection == Projection::max;
  std::vector<Number> totals(mapping.width * mapping.height);
  std::vector<Index> counts(totals.size());
  const std::vector<Slice> slices = thin_out(mapping, view);
  const auto samples = make_sliced_source({std::shared_ptr<void>(), &source}, slices);
  if (samples->spec().shape != shape_of(mapping.region) && view.on_thinning) view.on_thinning();
  const std::unique_ptr<Executor> executor = make_tbb_executor(available_threads());
  for_each_slab(whole(samples->spec().shape), [&](const Region& slab) {
    poll();
    const Shape shape = shape_of(slab);
    Shape position(shape.size());
    for (Number value : read_numbers(*samples, slab, *executor)) {
      Index pixel = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        pixel +=
            mapping.axes[axis].offset_of(slices[axis].first + (slab[axis].begin + position[axis]) * slices[axis].step);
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

/// One pixel a bin.
Picture shade(Source& source, const View& view, const Mapping& mapping, const std::function<void()>& poll) {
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

/// Gives each pixel the level of its bin.
Picture spread(const Picture& binned, const std::vector<Index>& rows, const std::vector<Index>& columns) {
  Picture image{std::ssize(columns), std::ssize(rows)};
  for (const Index row : rows) {
    for (const Index column : columns) image.pixels.push_back(binned.pixels[row * binned.width + column]);
  }
  return image;
}

}  // namespace

Picture render(Source& source, const View& view, const std::function<void()>& poll, const std::vector<Axis>& axes) {
  const Shape& shape = source.spec().shape;
  REFOCAL_CHECK(axes.empty() || axes.size() == shape.size());
  if (element_count(shape) == 0) throw InputError(text("an array of {} has nothing to picture", format_shape(shape)));
  const std::vector<std::size_t> shown = shown_axes(shape, view, axes);
  Mapping mapping = map_pixels(shape, view, shown);
  const auto is_known = [&](std::size_t axis) { return axes[axis].is_known(); };
  if (view.plain || axes.empty() || std::ranges::none_of(shown, is_known)) return shade(source, view, mapping, poll);

  const auto ruler_of = [&](std::size_t axis) { return make_ruler(axes[axis], shape[axis], view.longest_side); };
  Ruler across = ruler_of(shown.back());
  std::optional<Ruler> down;
  Bins rows;
  if (shown.size() == 2) {
    choose_size(down.emplace(ruler_of(shown.front())), across, view.longest_side);
    rows = assign_bins(*down);
  } else {
    choose_size(across, view.longest_side);
    rows = {.count = 1, .of_pixel = std::vector<Index>(ceil_div(across.pixels, kStripElongation))};
  }
  Bins columns = assign_bins(across);
  mapping.width = columns.count;
  mapping.height = rows.count;
  mapping.axes[shown.back()] = {across.group, std::move(columns.of_group), 1};
  if (down) mapping.axes[shown.front()] = {down->group, std::move(rows.of_group), columns.count};
  return add_margin(spread(shade(source, view, mapping, poll), rows.of_pixel, columns.of_pixel),
                    down ? &*down : nullptr, across);
}

}  // namespace refocal
