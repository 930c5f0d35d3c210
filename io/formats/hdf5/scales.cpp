#include "io/formats/hdf5/scales.hpp"

#include <algorithm>
#include <cmath>

#include "io/conventions/packing.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/backing.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadScale = "read a dimension scale";
constexpr Index kMaxCoordinates = Index{1} << 24;
constexpr Index kAnyLength = -1;

bool holds_coordinates(hid_t scale, Index length) {
  if (read_string(scale, "NAME").starts_with(kPlaceholder)) return false;
  const H5T_class_t kind = check(H5Tget_class(Handle(H5Dget_type(scale), kReadScale)), kReadScale);
  return (kind == H5T_FLOAT || kind == H5T_INTEGER) && length <= kMaxCoordinates &&
         shape_of_space(Handle(H5Dget_space(scale), kReadScale)) == Shape{length};
}

/// Turns the stored numbers of a dataset of coordinates into their values, or NaN if missing.
void unpack_coordinates(hid_t dataset, const Metadata& metadata, std::span<double> coordinates) {
  const std::optional<Element> element = read_as_number(Handle(H5Dget_type(dataset), "read a type"));
  if (!element) return;
  const std::optional<Conversion> conversion = find_packing(metadata, element->dtype);
  if (!conversion) return;
  const double period = std::ldexp(1, 8 * static_cast<int>(element->dtype.bytes()));
  for (double& coordinate : coordinates) coordinate += conversion->is_unsigned && coordinate < 0 ? period : 0;
  conversion->apply(coordinates);
}

std::vector<double> read_coordinates(hid_t scale, const Metadata& metadata, Index length) {
  check_storage(scale);
  std::vector<double> coordinates(length);
  check(H5Dread(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, coordinates.data()), kReadScale);
  unpack_coordinates(scale, metadata, coordinates);
  return coordinates;
}

/// As Axis::exact has them.
std::vector<std::int64_t> read_exact(hid_t scale, const std::vector<double>& coordinates) {
  if (check(H5Tget_class(Handle(H5Dget_type(scale), kReadScale)), kReadScale) != H5T_INTEGER ||
      std::ranges::all_of(coordinates, [](double at) { return std::abs(at) < 0x1p53; }))
    return {};
  std::vector<std::int64_t> exact(coordinates.size());
  check(H5Dread(scale, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, exact.data()), kReadScale);
  // Packed ones stand for other numbers.
  const auto rounded = [](std::int64_t integer) { return static_cast<double>(integer); };
  return std::ranges::equal(exact, coordinates, {}, rounded) ? exact : std::vector<std::int64_t>{};
}

/// `path` is that by which `open` finds the scale in `file`, or empty if it follows a reference. With kAnyLength,
/// the scale is read as far as it has been written.
template <class Open>
Axis read_scale(const Open& open, hid_t file, const std::string& path, Index wanted, std::string name) {
  try {
    const Handle scale = open();
    if (scale < 0 || H5Iget_type(scale) != H5I_DATASET) return {};
    const Index length =
        wanted != kAnyLength ? wanted : element_count(shape_of_space(Handle(H5Dget_space(scale), kReadScale)));
    if (!holds_coordinates(scale, length)) return {};
    const Metadata metadata = path.empty() ? MetadataReader().of(scale) : MetadataReader().of(scale, file, path);
    if (name.empty() && path.empty()) name = read_string(scale, "NAME");
    Axis axis{name.empty() ? metadata.name : name, read_string(scale, "units"),
              read_coordinates(scale, metadata, length)};
    const auto is_finite = [](double at) { return std::isfinite(at); };
    const Index written = std::ranges::find_if_not(axis.coordinates, is_finite) - axis.coordinates.begin();
    if (!axis.is_known() || (wanted != kAnyLength && written < length)) return {};
    axis.exact = read_exact(scale, axis.coordinates);
    axis.coordinates.resize(written);
    for (const char* key : kAboutCoordinates) {
      if (std::string value = read_string(scale, key); !value.empty()) axis.attributes.emplace(key, std::move(value));
    }
    return axis;
  } catch (const std::runtime_error&) {  // Also the file system's, about a scale's external storage.
    return {};
  }
}

}  // namespace

std::vector<Axis> read_scales(hid_t file, hid_t dataset, const Shape& shape, const std::vector<std::string>& others,
                              bool is_growing) {
  std::vector<std::string> labels = read_strings(dataset, "DIMENSION_LABELS");
  labels.resize(shape.size());
  std::vector<Axis> axes;
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    const Index length = is_growing && dimension == 0 ? kAnyLength : shape[dimension];
    const auto attached = [&] { return open_first_scale(dataset, shape.size(), dimension); };
    axes.push_back(read_scale(attached, file, {}, length, labels[dimension]));
    if (axes.back().is_known() || others.size() != shape.size()) continue;
    const std::string& other = others[dimension];
    const auto named = [&] { return Handle(H5Oopen(file, other.c_str(), H5P_DEFAULT), kReadScale); };
    axes.back() = read_scale(named, file, other, length, {});
  }
  return axes;
}

}  // namespace refocal::hdf5
