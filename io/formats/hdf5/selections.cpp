#include "io/formats/hdf5/selections.hpp"

#include <array>

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadSelection = "read a virtual dataset's selection";

using Coordinates = std::array<hsize_t, H5S_MAX_RANK>;

Index up_to_endless(hsize_t number) { return static_cast<Index>(std::min<hsize_t>(number, kEndless)); }

Hyperslab all_of_shape(const Shape& shape) {
  Hyperslab all;
  for (const Index extent : shape) all.push_back(Stripes::dense({0, extent}));
  return all;
}

bool has_rank_of(hid_t selection, const Shape& shape) {
  return check(H5Sget_simple_extent_ndims(selection), kReadSelection) == std::ssize(shape);
}

/// The axes with more than one index. Only those tell how two selections correspond.
std::vector<std::size_t> long_axes(const Hyperslab& hyperslab) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < hyperslab.size(); ++axis) {
    if (hyperslab[axis].size != 1) axes.push_back(axis);
  }
  return axes;
}

/// A file does not record the shape of a source that is taken whole. This is the shape that it had if only its first
/// axis has another length now, as in a scan that was aborted.
Shape shape_when_mapped(Shape source, const Hyperslab& place) {
  if (source.empty()) return source;
  Shape sizes;
  for (const Stripes& stripes : place) sizes.push_back(stripes.size);
  const Index frame = element_count(source, 1, source.size());
  if (frame > 0 && std::ranges::count(sizes, kEndless) == 0) source[0] = ceil_div(element_count(sizes), frame);
  return source;
}

}  // namespace

std::optional<Hyperslab> hyperslab_of(hid_t selection, const Shape& shape) {
  const H5S_sel_type kind = check(H5Sget_select_type(selection), kReadSelection);
  if (kind == H5S_SEL_ALL) return all_of_shape(shape);
  if (kind != H5S_SEL_HYPERSLABS || !has_rank_of(selection, shape) || H5Sis_regular_hyperslab(selection) <= 0)
    return std::nullopt;
  Coordinates start{};
  Coordinates stride{};
  Coordinates count{};
  Coordinates block{};
  check(H5Sget_regular_hyperslab(selection, start.data(), stride.data(), count.data(), block.data()), kReadSelection);
  Hyperslab hyperslab;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index width = up_to_endless(block[axis]);
    const Index runs = up_to_endless(count[axis]);
    const Index apart = runs == 1 ? width : up_to_endless(stride[axis]);
    if (width == 0 || runs == 0 || apart < width) return std::nullopt;
    hyperslab.push_back({up_to_endless(start[axis]), runs > kEndless / width ? kEndless : runs * width, width, apart});
  }
  return hyperslab;
}

Hyperslab bounds_of(hid_t selection, const Shape& shape) {
  Hyperslab box = all_of_shape(shape);
  Coordinates first{};
  Coordinates last{};
  if (H5Sget_select_type(selection) == H5S_SEL_ALL || H5Sget_select_bounds(selection, first.data(), last.data()) < 0)
    return box;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index begin = up_to_endless(first[axis]);
    box[axis] = Stripes::dense({begin, std::max<Index>(up_to_endless(last[axis]) + 1 - begin, 0)});
  }
  return clipped(box, shape);
}

Hyperslab clipped(Hyperslab hyperslab, const Shape& shape) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Stripes& stripes = hyperslab[axis];
    stripes.size = stripes.count_before(shape[axis]);
    if (stripes.width == stripes.stride) stripes = Stripes::dense({stripes.first, stripes.size});
  }
  return hyperslab;
}

std::optional<Mapping> map_axes(hid_t taken, const Shape& source, const Hyperslab& place, const Shape& shape) {
  const bool takes_all = check(H5Sget_select_type(taken), kReadSelection) == H5S_SEL_ALL;
  const std::optional<Hyperslab> from = hyperslab_of(taken, takes_all ? shape_when_mapped(source, place) : source);
  const auto is_slice = [](const Stripes& stripes) { return stripes.width == 1 || stripes.width == stripes.stride; };
  if (!from || !std::ranges::all_of(*from, is_slice)) return std::nullopt;
  const std::vector<std::size_t> source_axes = long_axes(*from);
  const Hyperslab wanted = clipped(place, shape);
  MosaicTile tile{.axes = long_axes(place), .place = wanted};
  const auto are_as_long = [&](std::size_t own, std::size_t axis) { return (*from)[own].size == place[axis].size; };
  if (!std::ranges::equal(source_axes, tile.axes, are_as_long)) return std::nullopt;

  for (std::size_t own = 0; const Stripes& stripes : *from) {
    const Index step = stripes.width == stripes.stride ? 1 : stripes.stride;
    tile.slices.push_back({own, stripes.first, step, stripes.count_before(source[own]), stripes.size == 1});
    if (tile.slices[own++].count == 0 && stripes.size != kEndless) return Mapping{.lacking = {wanted}};
  }
  Mapping mapping;
  for (std::size_t i = 0; i < source_axes.size(); ++i) {
    const std::size_t axis = tile.axes[i];
    Index& count = tile.slices[source_axes[i]].count;
    // An endless selection takes whatever the source has so far.
    if (count < wanted[axis].size && place[axis].size != kEndless) {
      const Index begin = wanted[axis][count];
      mapping.lacking.emplace_back(wanted)[axis] = Stripes::dense({begin, wanted[axis].bounds().end() - begin});
    }
    count = tile.place[axis].size = std::min(count, wanted[axis].size);
  }
  if (std::ranges::count(tile.place, 0, &Stripes::size) == 0) mapping.tile = std::move(tile);
  return mapping;
}

}  // namespace refocal::hdf5
