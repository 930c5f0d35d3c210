#include "io/formats/hdf5/scales.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/conventions.hpp"
#include "io/formats/hdf5/storage.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadScale = "read a dimension scale";
constexpr Index kMaxCoordinates = Index{1} << 24;
/// What the CF conventions say of coordinates, and what holds for any selection of them.
constexpr std::array kAboutCoordinates{"calendar", "standard_name", "long_name", "axis", "positive"};

Handle open_first_scale(hid_t dataset, std::size_t rank, std::size_t dimension) {
  const Handle attribute(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT), kReadScale);
  if (shape_of_space(Handle(H5Aget_space(attribute), kReadScale)) != Shape{static_cast<Index>(rank)}) return {};
  std::vector<hvl_t> lists(rank);
  check(H5Aread(attribute, Handle(H5Tvlen_create(H5T_STD_REF_OBJ), kReadScale), lists.data()), kReadScale);
  std::vector<std::unique_ptr<void, herr_t (*)(void*)>> owned;
  for (const hvl_t& list : lists) owned.emplace_back(list.p, H5free_memory);
  if (lists[dimension].len == 0) return {};
  return {H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, lists[dimension].p), kReadScale};
}

bool holds_coordinates(hid_t scale, Index length) {
  if (H5Iget_type(scale) != H5I_DATASET || read_string(scale, "NAME").starts_with(kPlaceholder)) return false;
  const H5T_class_t kind = check(H5Tget_class(Handle(H5Dget_type(scale), kReadScale)), kReadScale);
  return (kind == H5T_FLOAT || kind == H5T_INTEGER) && length <= kMaxCoordinates &&
         shape_of_space(Handle(H5Dget_space(scale), kReadScale)) == Shape{length};
}

std::vector<double> read_coordinates(hid_t scale, Index length) {
  check_storage(scale);
  std::vector<double> coordinates(length);
  check(H5Dread(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, coordinates.data()), kReadScale);
  unpack_coordinates(scale, coordinates);
  return coordinates;
}

std::string name_of(hid_t scale) {
  if (std::string name = read_string(scale, "NAME"); !name.empty()) return name;
  const std::string path = read_name([&](char* name, std::size_t size) { return H5Iget_name(scale, name, size); });
  return path.substr(path.rfind('/') + 1);
}

template <class Open>
Axis read_scale(const Open& open, Index length, const std::string& label) {
  try {
    const Handle scale = open();
    if (scale < 0 || !holds_coordinates(scale, length)) return {};
    Axis axis{label.empty() ? name_of(scale) : label, read_string(scale, "units"), read_coordinates(scale, length)};
    const bool is_finite = std::ranges::all_of(axis.coordinates, [](double at) { return std::isfinite(at); });
    if (!axis.is_known() || !is_finite) return {};
    for (const char* name : kAboutCoordinates) {
      if (std::string value = read_string(scale, name); !value.empty()) axis.attributes.emplace(name, std::move(value));
    }
    return axis;
  } catch (const std::runtime_error&) {  // Also the file system's, about a scale's external storage.
    return {};
  }
}

}  // namespace

bool is_scale(hid_t dataset) { return read_string(dataset, "CLASS") == "DIMENSION_SCALE"; }

std::vector<Axis> read_scales(hid_t file, hid_t dataset, const std::vector<std::string>& others) {
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), "read a shape"));
  std::vector<std::string> labels = read_strings(dataset, "DIMENSION_LABELS");
  labels.resize(shape.size());
  std::vector<Axis> axes;
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    const auto attached = [&] { return open_first_scale(dataset, shape.size(), dimension); };
    axes.push_back(read_scale(attached, shape[dimension], labels[dimension]));
    if (axes.back().is_known() || others.size() != shape.size()) continue;
    const std::string& other = others[dimension];
    const auto named = [&] { return Handle(H5Oopen(file, other.c_str(), H5P_DEFAULT), kReadScale); };
    axes.back() = read_scale(named, shape[dimension], other.substr(other.rfind('/') + 1));
  }
  return axes;
}

}  // namespace refocal::hdf5
