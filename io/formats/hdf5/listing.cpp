#include "io/formats/hdf5/listing.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/conventions/decoding.hpp"
#include "io/conventions/matlab.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/conventions/packing.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/complex_parts.hpp"
#include "io/formats/hdf5/eiger.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/storage.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kInspect = "read what a dataset holds";

/// Where MATLAB keeps what its cells and objects hold.
bool is_group_of_targets(const std::string& name) { return name == "/#refs#" || name == "/#subsystem#"; }

bool is_marked(hid_t object) { return has_attribute(object, kVersionAttribute); }

/// MATLAB stores some variables as groups, whose datasets mean nothing alone.
std::optional<std::string> group_variable(hid_t object) {
  return H5Iget_type(object) == H5I_GROUP ? matlab_other(attributes_of(object), MetadataPlace::group) : std::nullopt;
}

bool is_one_thing(hid_t object) { return H5Iget_type(object) == H5I_DATASET || group_variable(object); }

double bytes_of_dataset(hid_t dataset) {
  return static_cast<double>(check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset), kInspect)), kInspect)) *
         static_cast<double>(H5Tget_size(Handle(H5Dget_type(dataset), kInspect)));
}

/// Of what a dataset of references leads to, as MATLAB's cells do. It is unknown if they are many or nested.
Footprint footprint_of_targets(hid_t dataset, Index count) {
  constexpr Index kMaxFollowed = 1024;
  std::vector<hobj_ref_t> references(std::min(count, kMaxFollowed));
  if (count > kMaxFollowed || H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references.data()) < 0)
    return {};
  double bytes = 0;
  for (const hobj_ref_t& reference : references) {
    const hid_t opened = H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, &reference);
    if (opened < 0) continue;
    const Handle target(opened, kInspect);
    if (H5Iget_type(target) != H5I_DATASET || H5Tget_class(Handle(H5Dget_type(target), kInspect)) == H5T_REFERENCE)
      return {};
    bytes += bytes_of_dataset(target);
  }
  return {.bytes = bytes};
}

/// Nothing for text, which is never the array that a user means.
std::optional<Footprint> footprint_of(hid_t dataset, hid_t type, const Shape& shape) {
  const H5T_class_t kind = check(H5Tget_class(type), kInspect);
  if (kind == H5T_STRING || element_count(shape) == 0) return std::nullopt;
  if (kind == H5T_REFERENCE) return footprint_of_targets(dataset, element_count(shape));
  return kind == H5T_VLEN ? Footprint{shape} : Footprint{shape, bytes_of_dataset(dataset)};
}

std::string describe_unpacking(const Conversion& conversion, DType stored) {
  return text(", read as {}{}", DType{conversion.to, stored.complex}.name(),
              is_only_for_gaps(conversion, stored) && !conversion.is_padded() ? " if it has gaps" : "");
}

DatasetInfo inspect(hid_t file, hid_t dataset, const std::string& name, MetadataReader& reader) {
  if (const std::optional<std::string> other = group_variable(dataset))
    return {.name = name, .remark = *other, .unreadable = Footprint{}};
  const Metadata metadata = reader.of(dataset, file, name);
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), "read a shape"));
  const Handle type(H5Dget_type(dataset), "read a type");
  const std::optional<Element> element = read_as_number(type);
  const std::optional<std::string> other = stands_for_other(metadata);
  if (!element)
    return {
        .name = name, .remark = other.value_or(describe_other(type)), .unreadable = footprint_of(dataset, type, shape)};
  const bool is_own = is_marked(file) && is_marked(dataset);
  if (other) {
    // A MATLAB object stores only a few numbers here, by which its content is found.
    const bool is_object = other->starts_with(kMatlabObject);
    return {.name = name,
            .remark = *other,
            .unreadable = is_object ? std::optional(Footprint{}) : std::nullopt,
            .written_by_refocal = is_own,
            .is_scale = is_scale(dataset)};
  }
  const auto read_size = [&] { return metadata.get(MetadataPlace::sibling, metadata.name).numbers; };
  ArraySpec spec =
      matlab_empty(metadata, read_size)
          .value_or(ArraySpec{shape_with_elements(dataset, *element), matlab_dtype(metadata, element->dtype)});
  const std::optional<Conversion> unpacked = find_packing(metadata, spec.dtype);
  if (unpacked && unpacked->is_padded()) spec.shape = unpacked->padded_shape;
  element_count(spec.shape);
  return {.name = name,
          .spec = spec,
          .remark = describe_storage(dataset) + (unpacked ? describe_unpacking(*unpacked, spec.dtype) : ""),
          .written_by_refocal = is_own,
          .is_scale = is_scale(dataset),
          .accompanies_result = accompanies_result(dataset, name)};
}

/// Lists a group as one complex array in place of its two parts, if their names leave no doubt.
void join_parts_in_list(hid_t file, const std::string& group, std::vector<DatasetInfo>& found) {
  const std::optional<PartNames> parts = find_parts_in_group(try_open(file, group));
  if (!parts || !parts->are_unmistakable) return;
  const auto real = std::ranges::find(found, path_below(group, parts->real), &DatasetInfo::name);
  const auto imaginary = std::ranges::find(found, path_below(group, parts->imaginary), &DatasetInfo::name);
  // The outputs of a result stay apart, whatever their names.
  if (real == found.end() || imaginary == found.end() || real->written_by_refocal) return;
  const std::optional<ArraySpec> first = real->spec;
  const std::optional<ArraySpec> second = imaginary->spec;
  if (!first || !second) return;
  const Scalar scalar = first->dtype == second->dtype ? first->dtype.scalar : Scalar::float64;
  *real = {.name = group,
           .spec = ArraySpec{first->shape, {scalar, true}},
           .remark = text("in {} and {}, {}", parts->real, parts->imaginary, real->remark)};
  found.erase(imaginary);
}

/// Lists the scan of an Eiger detector before its blocks, which can be named too.
void add_scan_to_list(hid_t file, const Address& group, std::vector<DatasetInfo>& found) {
  const std::vector<std::string> blocks = eiger_blocks(try_open(file, group.dataset));
  if (blocks.empty()) return;
  DatasetInfo scan{.name = group.dataset};
  try {
    const Input joined = open_eiger_scan(file, group);
    scan.spec = joined.source->spec();
    scan.remark = joined.missing.empty() ? "its blocks, joined" : "its blocks, up to the first that is missing";
  } catch (const InputError& error) {
    scan = {.name = group.dataset, .remark = error.what(), .is_broken = true};
  }
  found.insert(std::ranges::find(found, path_below(group.dataset, blocks.front()), &DatasetInfo::name), scan);
}

}  // namespace

bool accompanies_result(hid_t dataset, const std::string& name) {
  const std::string alias = read_string(dataset, kAliasAttribute);
  return !read_string(dataset, kRoleAttribute).empty() || (!alias.empty() && name.ends_with('/' + alias));
}

bool is_bookkeeping(const DatasetInfo& listed) {
  return !listed.spec && (listed.is_scale || is_group_of_targets(listed.name));
}

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file, const std::string& root) {
  const auto held = lock();
  const Handle opened = open_file(file);
  const std::string action = text("read {}:{}", file.string(), root);
  const Handle top(H5Oopen(opened, variable_path(opened, root).c_str(), H5P_DEFAULT), action);
  MetadataReader reader;
  if (is_one_thing(top)) return {inspect(opened, top, root, reader)};

  std::vector<std::string> links;
  const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  check(H5Lvisit(top, H5_INDEX_NAME, H5_ITER_INC, collect, &links), action);
  std::vector<DatasetInfo> found;
  std::vector<std::string> groups{root};
  for (const std::string& link : links) {
    const std::string name = path_below(root, link);
    if (!found.empty() && name.starts_with(found.back().name + '/')) continue;
    // Such a variable is listed under its own name, in place of the dimension that has taken that.
    if (const std::size_t prefix = link.find(kNonCoordinatePrefix);
        prefix != std::string::npos && identify(top, std::string(link).erase(prefix, kNonCoordinatePrefix.size())))
      continue;
    try {
      const Handle object(H5Oopen(top, variable_path(top, link).c_str(), H5P_DEFAULT), "be opened");
      if (is_group_of_targets(name)) {
        found.push_back(
            {.name = name, .remark = "what other variables refer to", .written_by_refocal = is_marked(object)});
      } else if (is_one_thing(object)) {
        found.push_back(inspect(opened, object, name, reader));
      } else {
        groups.push_back(name);
      }
    } catch (const InputError& error) {
      found.push_back({.name = name, .remark = error.what(), .is_broken = true});
    }
  }
  for (const std::string& group : groups) {
    join_parts_in_list(opened, group, found);
    add_scan_to_list(opened, {file, group}, found);
  }
  return found;
}

}  // namespace refocal::hdf5
