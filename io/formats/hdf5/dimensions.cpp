#include "io/formats/hdf5/dimensions.hpp"

#include <algorithm>
#include <cstddef>

#include "io/formats/hdf5/attributes.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadDimension = "read a dimension";

/// An axis to which a scale is attached.
struct ScaleUse {
  hobj_ref_t dataset;
  unsigned dimension;
};

std::vector<ScaleUse> uses_of(hid_t scale) {
  if (!has_attribute(scale, "REFERENCE_LIST")) return {};
  const Handle attribute(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT), kReadDimension);
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(ScaleUse)), kReadDimension);
  check(H5Tinsert(type, "dataset", offsetof(ScaleUse, dataset), H5T_STD_REF_OBJ), kReadDimension);
  check(H5Tinsert(type, "dimension", offsetof(ScaleUse, dimension), H5T_NATIVE_UINT), kReadDimension);
  std::vector<ScaleUse> uses(element_count(shape_of_space(Handle(H5Aget_space(attribute), kReadDimension))));
  if (!uses.empty()) check(H5Aread(attribute, type, uses.data()), kReadDimension);
  return uses;
}

Index length_along(hid_t object, std::size_t axis) {
  if (H5Iget_type(object) != H5I_DATASET) return 0;
  const Shape shape = shape_of_space(Handle(H5Dget_space(object), kReadDimension));
  return axis < shape.size() ? shape[axis] : 0;
}

}  // namespace

std::string variable_path(hid_t file, const std::string& path) {
  const std::string renamed = std::string(path).insert(path.rfind('/') + 1, kNonCoordinatePrefix);
  return H5Lexists(file, renamed.c_str(), H5P_DEFAULT) > 0 ? renamed : path;
}

bool is_scale(hid_t dataset) { return read_string(dataset, "CLASS") == "DIMENSION_SCALE"; }

Handle open_first_scale(hid_t dataset, std::size_t rank, std::size_t dimension) {
  const Handle attribute(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT), kReadDimension);
  if (shape_of_space(Handle(H5Aget_space(attribute), kReadDimension)) != Shape{static_cast<Index>(rank)}) return {};
  std::vector<hvl_t> lists(rank);
  check(H5Aread(attribute, Handle(H5Tvlen_create(H5T_STD_REF_OBJ), kReadDimension), lists.data()), kReadDimension);
  std::vector<std::unique_ptr<void, herr_t (*)(void*)>> owned;
  for (const hvl_t& list : lists) owned.emplace_back(list.p, H5free_memory);
  if (lists[dimension].len == 0) return {};
  return {H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, lists[dimension].p), kReadDimension};
}

Shape DimensionLengths::beyond(hid_t dataset) try {
  const Handle space(H5Dget_space(dataset), kReadDimension);
  const Shape own = shape_of_space(space);
  std::array<hsize_t, H5S_MAX_RANK> limits{};
  check(H5Sget_simple_extent_dims(space, nullptr, limits.data()), kReadDimension);
  Shape lengths = own;
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    if (limits.at(axis) != H5S_UNLIMITED) continue;
    if (axis == 0 && is_scale(dataset)) {
      lengths[axis] = length_of(dataset);
    } else if (has_attribute(dataset, "DIMENSION_LIST")) {
      if (const Handle scale = open_first_scale(dataset, own.size(), axis); scale >= 0)
        lengths[axis] = std::max(own[axis], length_of(scale));
    }
  }
  return lengths == own ? Shape{} : lengths;
} catch (const InputError&) {
  return {};  // Scales that are amiss are not netCDF's.
}

Index DimensionLengths::length_of(hid_t scale) {
  const std::optional<ObjectId> id = identify(scale);
  if (const auto known = lengths_.find(id); id && known != lengths_.end()) return known->second;
  Index length = length_along(scale, 0);
  for (const ScaleUse& use : uses_of(scale)) {
    const Handle user(H5Rdereference2(scale, H5P_DEFAULT, H5R_OBJECT, &use.dataset), kReadDimension);
    length = std::max(length, length_along(user, use.dimension));
  }
  return lengths_[id] = length;
}

}  // namespace refocal::hdf5
