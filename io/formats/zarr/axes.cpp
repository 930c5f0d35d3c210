#include "io/formats/zarr/axes.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/platform/paths.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "io/formats/zarr/conventions.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

constexpr Index kMaxCoordinates = Index{1} << 24;

struct SiUnit {
  std::string name;
  double factor = 1;
};

/// From one of OME-Zarr's names. Any other is kept as it is.
SiUnit to_si_unit(const std::string& name) {
  if (name == "minute" || name == "hour") return {"s", name == "hour" ? 3600.0 : 60.0};
  for (const char* base : {"m", "s"}) {
    if (const std::optional<double> size = size_in(base, name)) return {base, *size};
  }
  return {name};
}

/// coordinate = index * scale + offset.
struct Placement {
  double scale = 1;
  double offset = 0;

  /// Applies the transformations of an image or of one of its levels. One that is not understood gives NaN.
  void transform(const Json& owner, std::size_t axis) {
    for (const Json& step : member(owner, "coordinateTransformations")) {
      const std::string type = text_in(member(step, "type"));
      const Json& list = member(step, type);
      const bool is_given = list.is_array() && axis < list.size() && list[axis].is_number();
      const double value = is_given ? list[axis].get<double>() : std::nan("");
      if (type == "scale") {
        *this = {scale * value, offset * value};
      } else if (type != "identity") {
        offset += type == "translation" ? value : std::nan("");
      }
    }
  }
};

Axis evenly_spaced_axis(std::string name, const SiUnit& unit, Placement placement, Index length) {
  if (name.empty() || length > kMaxCoordinates) return {};
  Axis axis{std::move(name), unit.name, std::vector<double>(length)};
  for (Index index = 0; index < length; ++index)
    axis.coordinates[index] = (static_cast<double>(index) * placement.scale + placement.offset) * unit.factor;
  return axis;
}

/// Empty unless the group describes the array at this path as a level of its image.
std::vector<Axis> read_ome_axes(const Node& group, const std::string& path, const Shape& shape) {
  const std::vector<std::string> levels = group.levels();
  const std::size_t level = std::ranges::find(levels, path) - levels.begin();
  const Json& image = group.multiscale();
  const Json& datasets = member(image, "datasets");
  // Before version 0.3, an image always had these five.
  const Json& listed = image.contains("axes") ? member(image, "axes") : Json{"t", "c", "z", "y", "x"};
  if (!datasets.is_array() || level >= datasets.size() || !listed.is_array() || listed.size() != shape.size())
    return {};
  std::vector<Axis> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Placement placement;
    placement.transform(datasets[level], axis);
    placement.transform(image, axis);
    const Json& entry = listed[axis];
    axes.push_back(evenly_spaced_axis(text_in(entry.is_string() ? entry : member(entry, "name")),
                                      to_si_unit(text_in(member(entry, "unit"))), placement, shape[axis]));
  }
  return axes;
}

/// It goes up only through groups, and so stays within the store.
std::vector<Axis> find_ome_axes(const fs::path& array, const fs::path& image, const Shape& shape,
                                std::vector<fs::path>& used) try {
  if (!image.empty()) {
    const Node group(used.emplace_back(image));
    return read_ome_axes(group, group.levels().at(0), shape);
  }
  for (fs::path above = array.parent_path(); above.has_filename() && has_metadata(above); above = above.parent_path()) {
    used.push_back(above);
    std::vector<Axis> axes = read_ome_axes(Node(above), array.lexically_relative(above).generic_string(), shape);
    if (!axes.empty()) return axes;
  }
  return {};
} catch (const InputError&) {
  return {};
}

/// As Axis::exact has them.
std::vector<std::int64_t> read_exact(Source& source, const std::vector<double>& coordinates) {
  if (source.spec().dtype.scalar != Scalar::int64 ||
      std::ranges::all_of(coordinates, [](double at) { return std::abs(at) < 0x1p53; }))
    return {};
  std::vector<std::int64_t> exact(coordinates.size());
  const Region all = whole(source.spec().shape);
  CallingThread thread;
  source.read(all, {reinterpret_cast<std::byte*>(exact.data()), all}, thread);
  return exact;
}

Axis read_coordinates(const fs::path& folder, const std::string& name, Index length) try {
  const Node node(folder);
  if (!node.is_array || length > kMaxCoordinates) return {};
  const std::unique_ptr<Source> source = open_values(node);
  if (source->spec().shape != Shape{length} || source->spec().dtype.complex) return {};
  // A result keeps the name here, as not every one suits a folder.
  const std::string own_name = text_in(member(member(node.attributes, kOwnAttribute), "name"));
  Axis axis{own_name.empty() ? name : own_name, text_in(member(node.attributes, "units"))};
  for (const Number number : read_numbers(*source, whole({length}))) axis.coordinates.push_back(number.real());
  axis.exact = read_exact(*source, axis.coordinates);
  for (const char* key : {"calendar", "standard_name", "long_name", "axis", "positive"}) {
    if (std::string value = text_in(member(node.attributes, key)); !value.empty())
      axis.attributes.emplace(key, std::move(value));
  }
  return axis;
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

std::vector<Axis> read_axes(const Node& array, const fs::path& image, const Shape& shape, std::vector<fs::path>& used) {
  const fs::path folder = platform::normal_path(platform::absolute_path(array.folder) / "").parent_path();
  // A result has an array for each axis that is known. OME-Zarr makes it name the others too.
  const bool is_result = array.attributes.contains(kOwnAttribute);
  std::vector<Axis> axes = is_result ? std::vector<Axis>() : find_ome_axes(folder, image, shape, used);
  axes.resize(shape.size());
  const std::vector<std::string> names = array.dimension_names();
  const bool is_in_group = has_metadata(folder.parent_path());
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    const std::string& name = names[axis];
    if (const fs::path beside = folder.parent_path() / name;
        is_in_group && stays_inside(name) && has_metadata(beside)) {
      used.push_back(beside);
      if (Axis found = read_coordinates(beside, name, shape[axis]); found.is_known()) axes[axis] = std::move(found);
    }
    if (!axes[axis].is_known() && !is_result) axes[axis] = evenly_spaced_axis(name, {}, {}, shape[axis]);
  }
  for (Axis& axis : axes) {
    if (!std::ranges::all_of(axis.coordinates, [](double at) { return std::isfinite(at); })) axis = {};
  }
  return axes;
}

}  // namespace refocal::zarr
