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
#include "preview/curve.hpp"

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

/// Calls `take(bin, value)` for each finite sample that is read. Where the view shows magnitudes, so does `value`.
template <class Take>
void for_each_sample(Source& source, const View& view, const Mapping& mapping, const std::function<void()>& poll,
                     Take take) {
  const bool by_magnitude = !view.phase && (source.spec().dtype.complex || view.decibels);
  const std::vector<Slice> slices = thin_out(mapping, view);
  const auto samples = make_sliced_source({std::shared_ptr<void>(), &source}, slices);
  if (samples->spec().shape != shape_of(mapping.region) && view.on_thinning) view.on_thinning();
  const std::unique_ptr<Executor> executor = make_tbb_executor(available_threads());
  for_each_slab(whole(samples->spec().shape), [&](const Region& slab) {
    poll();
    const Shape shape = shape_of(slab);
    Shape position(shape.size());
    for (const Number value : read_numbers(*samples, slab, *executor)) {
      Index bin = 0;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        bin +=
            mapping.axes[axis].offset_of(slices[axis].first + (slab[axis].begin + position[axis]) * slices[axis].step);
      }
      advance(position, shape);
      if (is_finite(value)) take(bin, by_magnitude ? Number(std::abs(value)) : value);
    }
  });
}

/// Limits that are blank take the value as it is.
void widen(ScaleLimits& limits, double value) {
  limits = {std::fmin(limits.low, value), std::fmax(limits.high, value)};
}

struct Binned {
  Levels levels;
  /// Of the samples' real parts, before they were joined.
  ScaleLimits extremes{kBlank, kBlank};
  bool has_means = false;
};

/// With a `turn`, the samples are angles, whose mean is that of their directions.
Binned bin_levels(Source& source, const View& view, const Mapping& mapping, const std::function<void()>& poll,
                  const std::optional<ScaleLimits>& turn = {}) {
  const double radians = turn ? 2 * std::numbers::pi / turn->span() : 1;
  Binned binned{{mapping.width, mapping.height}};
  const bool by_max = view.projection == Projection::max;
  std::vector<Number> totals(mapping.width * mapping.height);
  std::vector<Index> counts(totals.size());
  for_each_sample(source, view, mapping, poll, [&](Index pixel, Number value) {
    widen(binned.extremes, value.real());
    if (turn) value = std::polar(1.0, radians * value.real());
    Number& total = totals[pixel];
    if (counts[pixel]++ == 0 || !by_max) {
      total += value;
    } else if (view.phase ? std::norm(value) > std::norm(total) : value.real() > total.real()) {
      total = value;
    }
  });
  for (std::size_t pixel = 0; pixel < totals.size(); ++pixel) {
    const Index terms = by_max ? 1 : counts[pixel];
    const double level =
        view.phase || turn ? std::arg(totals[pixel]) / radians : totals[pixel].real() / static_cast<double>(terms);
    binned.levels.values.push_back(counts[pixel] == 0 ? kBlank : level);
    binned.has_means |= terms > 1;
  }
  return binned;
}

/// One pixel a bin, and what its colours mean.
struct Shaded {
  Picture picture;
  ColourBar bar;
};

Shaded paint(const Levels& levels, ColourBar bar) {
  Picture picture{levels.width, levels.height};
  for (const double level : levels.values) picture.pixels.push_back(bar.scale.colour_of(level));
  return {std::move(picture), std::move(bar)};
}

Shaded shade_decibels(Levels levels, double range) {
  const double peak = percentile_limits(levels, 0).high;
  for (double& level : levels.values) level = 20 * std::log10(level / peak);
  return paint(levels, {{Scale::grey, {-range, 0}}, "level", "dB"});
}

Shaded shade_phase(const Levels& levels, Shading shading) {
  shading.unit = "rad";
  if (!shading.limits && !shading.percentile) {
    shading.limits = full_turn(shading.unit);
    shading.scale = shading.scale.value_or(Scale::cyclic);
  }
  return paint(levels, {choose_scale(shading, levels), "phase", shading.unit});
}

Shaded shade(Source& source, const View& view, const Mapping& mapping, const std::function<void()>& poll) {
  Binned binned = bin_levels(source, view, mapping, poll);
  if (view.decibels) return shade_decibels(std::move(binned.levels), *view.decibels);
  if (view.phase) return shade_phase(binned.levels, view.shading);
  const std::string& unit = view.shading.unit;
  if (const std::optional<ScaleLimits> turn = choose_turn(view.shading, binned.extremes)) {
    // Only now are the values known to be angles, and a plain mean is wrong where they wrap.
    View again = view;
    again.on_thinning = nullptr;
    if (binned.has_means) binned = bin_levels(source, again, mapping, poll, turn);
    return paint(binned.levels, {{Scale::cyclic, *turn}, "angle", unit});
  }
  Shading shading = view.shading;
  const bool is_magnitude = source.spec().dtype.complex;
  if (is_magnitude && !shading.scale) shading.scale = Scale::grey;
  return paint(binned.levels, {choose_scale(shading, binned.levels), is_magnitude ? "magnitude" : "value", unit});
}

/// Gives each pixel the colour of its bin.
Picture spread(const Picture& binned, const std::vector<Index>& rows, const std::vector<Index>& columns) {
  Picture image{std::ssize(columns), std::ssize(rows)};
  for (const Index row : rows) {
    for (const Index column : columns) image.pixels.push_back(binned.pixels[row * binned.width + column]);
  }
  return image;
}

/// The one axis among those shown that has several samples, unless the view asks for colours or for bare pixels.
std::optional<std::size_t> axis_of_curve(const Shape& shape, const View& view, std::vector<std::size_t> shown) {
  std::erase_if(shown, [&](std::size_t axis) { return shape[axis] == 1; });
  if (view.plain || view.shading.scale || shown.size() != 1) return std::nullopt;
  return shown.front();
}

/// The lowest and the highest value in each bin. A projection of several signals has one value a bin.
std::vector<ScaleLimits> bin_spans(Source& source, const View& view, const Mapping& mapping, Index length,
                                   const std::function<void()>& poll) {
  std::vector<ScaleLimits> spans(mapping.width, {kBlank, kBlank});
  if (element_count(shape_of(mapping.region)) == length) {
    for_each_sample(source, view, mapping, poll,
                    [&](Index bin, Number value) { widen(spans[bin], view.phase ? std::arg(value) : value.real()); });
  } else {
    const Levels levels = bin_levels(source, view, mapping, poll).levels;
    for (std::size_t bin = 0; bin < spans.size(); ++bin) widen(spans[bin], levels.values[bin]);
  }
  return spans;
}

/// Unlike an image's limits, a curve's leave out no peak unless the view says so.
Picture plot(Source& source, const View& view, Mapping mapping, std::size_t axis, Ruler across,
             const std::function<void()>& poll) {
  across.pixels = curve_width(view.longest_side);
  const Bins bins = assign_bins(across);
  mapping.width = bins.count;
  mapping.height = 1;
  mapping.axes[axis] = {across.group, bins.of_group, 1};
  std::vector<ScaleLimits> spans = bin_spans(source, view, mapping, source.spec().shape[axis], poll);
  Levels ends;
  for (const ScaleLimits& span : spans) ends.values.insert(ends.values.end(), {span.low, span.high});

  const Shading& shading = view.shading;
  ValueAxis values{shading.limits.value_or(percentile_limits(ends, shading.percentile.value_or(0))),
                   source.spec().dtype.complex ? "magnitude" : "value", shading.unit};
  if (view.decibels) {
    const double peak = values.limits.high;
    for (ScaleLimits& span : spans) span = {20 * std::log10(span.low / peak), 20 * std::log10(span.high / peak)};
    values = {{-*view.decibels, 0}, "level", "dB"};
  } else if (view.phase) {
    values = {shading.limits || shading.percentile ? values.limits : full_turn("rad"), "phase", "rad"};
  }
  return draw_curve(spans, across, bins, values);
}

}  // namespace

Picture render(Source& source, const View& view, const std::function<void()>& poll, const std::vector<Axis>& axes) {
  const Shape& shape = source.spec().shape;
  REFOCAL_CHECK(axes.empty() || axes.size() == shape.size());
  if (element_count(shape) == 0) throw InputError(text("an array of {} has nothing to picture", format_shape(shape)));
  if (view.shading.scale == Scale::cyclic && view.shading.percentile)
    throw InputError("a cyclic scale spans one turn, so it takes limits but no percentile");
  const std::vector<std::size_t> shown = shown_axes(shape, view, axes);
  Mapping mapping = map_pixels(shape, view, shown);
  const auto ruler_of = [&](std::size_t axis) {
    return make_ruler(axes.empty() ? Axis{} : axes[axis], shape[axis], view.longest_side);
  };
  if (const std::optional<std::size_t> axis = axis_of_curve(shape, view, shown))
    return plot(source, view, std::move(mapping), *axis, ruler_of(*axis), poll);

  const auto is_known = [&](std::size_t axis) { return !axes.empty() && axes[axis].is_known(); };
  const bool has_margin = !view.plain && !shown.empty() && (view.labels || std::ranges::any_of(shown, is_known));
  if (!has_margin) return shade(source, view, mapping, poll).picture;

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
  const Shaded shaded = shade(source, view, mapping, poll);
  return add_margin(spread(shaded.picture, rows.of_pixel, columns.of_pixel), down ? &*down : nullptr, across,
                    shaded.bar);
}

}  // namespace refocal
