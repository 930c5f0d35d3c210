#include "io/hdf5/listing.hpp"

#include "engine/core/text.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/conventions.hpp"
#include "io/hdf5/scales.hpp"
#include "io/hdf5/storage.hpp"
#include "io/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

bool is_marked(hid_t object) { return has_attribute(object, kVersionAttribute); }

/// MATLAB stores some variables as groups, whose datasets mean nothing alone.
bool is_one_thing(hid_t object) { return H5Iget_type(object) == H5I_DATASET || matlab_other(object); }

DatasetInfo inspect(hid_t file, hid_t dataset, const std::string& name) {
  if (const std::optional<std::string> other = matlab_other(dataset)) return {.name = name, .remark = *other};
  const Handle type(H5Dget_type(dataset), "read a type");
  const std::optional<Element> element = read_as_number(type);
  if (!element) return {.name = name, .remark = describe_other(type)};
  const ArraySpec spec =
      matlab_spec(dataset, {shape_of_space(Handle(H5Dget_space(dataset), "read a shape")), element->dtype});
  element_count(spec.shape);
  const std::optional<Conversion> unpacked = netcdf_conversion(dataset, spec.dtype.scalar);
  return {.name = name,
          .spec = spec,
          .remark = describe_storage(dataset) +
                    (unpacked ? ", read as " + DType{unpacked->to, spec.dtype.complex}.name() : ""),
          .written_by_refocal = is_marked(file) && is_marked(dataset),
          .is_scale = is_scale(dataset),
          .accompanies_result = !read_string(dataset, kRoleAttribute).empty()};
}

}  // namespace

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file, const std::string& root) {
  const auto held = lock();
  const Handle opened = open_file(file);
  const std::string action = text("read {}:{}", file.string(), root);
  const Handle top(H5Oopen(opened, root.c_str(), H5P_DEFAULT), action);
  if (is_one_thing(top)) return {inspect(opened, top, root)};

  std::vector<std::string> links;
  const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  check(H5Lvisit(top, H5_INDEX_NAME, H5_ITER_INC, collect, &links), action);
  std::vector<DatasetInfo> found;
  for (const std::string& link : links) {
    const std::string name = text("{}{}{}", root, root.ends_with('/') ? "" : "/", link);
    if (!found.empty() && name.starts_with(found.back().name + '/')) continue;
    try {
      const Handle object(H5Oopen(top, link.c_str(), H5P_DEFAULT), "be opened");
      if (name == "/#refs#" || name == "/#subsystem#") {
        // Where MATLAB keeps what its cells and objects hold.
        found.push_back(
            {.name = name, .remark = "what other variables refer to", .written_by_refocal = is_marked(object)});
      } else if (is_one_thing(object)) {
        found.push_back(inspect(opened, object, name));
      }
    } catch (const InputError& error) {
      found.push_back({.name = name, .remark = error.what(), .is_broken = true});
    }
  }
  return found;
}

}  // namespace refocal::hdf5
