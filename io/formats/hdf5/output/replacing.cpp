#include "io/formats/hdf5/output/replacing.hpp"

#include <algorithm>
#include <sstream>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/output/input_attributes.hpp"
#include "io/formats/hdf5/output/provenance.hpp"

namespace refocal::hdf5 {
namespace {

/// Whether the name is that of the object or of a group above it.
bool leads_to(const std::string& name, const std::string& object) { return (object + '/').starts_with(name + '/'); }

/// HDF5 passes over a dot, and over slashes that are doubled or at the end.
std::string normal_name(const std::string& dataset) {
  std::string name;
  std::istringstream parts(dataset);
  for (std::string part; std::getline(parts, part, '/');) {
    if (!part.empty() && part != ".") name += '/' + part;
  }
  return name;
}

void refuse_to_lose_attributes(hid_t file, const std::string& name) {
  const Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT), "read " + name);
  // Format 1 put all of the input's attributes on what it wrote, without a list of them.
  if (has_attribute(object, kVersionAttribute) && read_number(file, kFormatAttribute).value_or(1) == 1) return;
  if (const std::optional<std::string> added = find_added_attribute(object))
    throw InputError(text("{} has the attribute {}, which Refocal did not write", name == "/" ? "it" : name, *added));
}

void refuse_to_lose_others(const std::filesystem::path& path, const std::string& named,
                           const std::vector<std::string>& outputs) {
  const auto held = lock();
  const Handle file = open_file(path);
  std::vector<std::pair<std::string, bool>> links;
  const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t* link, void* found) -> herr_t {
    static_cast<decltype(links)*>(found)->emplace_back(text("/{}", name), link->type == H5L_TYPE_HARD);
    return 0;
  };
  const std::string action = "read " + path.string();
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &links), action);
  std::vector<std::string> results;
  std::vector<std::string> groups;
  std::vector<std::string> objects{"/"};
  for (const auto& [name, is_hard] : links) {
    if (name.starts_with(text("{}/", kRecordsGroup))) continue;
    const Handle object = is_hard ? Handle(H5Oopen(file, name.c_str(), H5P_DEFAULT), action) : Handle();
    const bool is_ours = is_hard && has_attribute(object, kVersionAttribute) && has_attribute(file, kVersionAttribute);
    const H5I_type_t kind = is_hard ? H5Iget_type(object) : H5I_BADID;
    objects.push_back(name);
    if (kind == H5I_GROUP && !is_ours) {
      groups.push_back(name);
    } else if (!is_ours) {
      throw InputError(text("it holds {}, which Refocal did not write", name));
    } else if (kind == H5I_DATASET && !accompanies_result(object, name)) {
      results.push_back(name);
    } else if (!named.empty() && read_string(object, kRoleAttribute) == "output" &&
               std::ranges::count(outputs, name) == 0) {
      throw InputError(text("it holds the output {}, which would be lost, and only {} was named", name, named));
    }
  }
  const std::string result = !named.empty() ? named : results.size() == 1 ? results.front() : "/data";
  for (const std::string& name : results) {
    if (name != result)
      throw InputError(text("it holds the result {}, which would be lost, and {} was named", name, result));
  }
  for (const std::string& group : groups) {
    if (!leads_to(group, result)) throw InputError(text("it holds {}, which Refocal did not write", group));
  }
  if (!has_attribute(file, kVersionAttribute)) throw InputError("Refocal did not write it");
  for (const std::string& name : objects) refuse_to_lose_attributes(file, name);
}

}  // namespace

OutputTarget::Guard guard_for_result(const std::string& dataset, const std::vector<std::string>& outputs) {
  std::vector<std::string> written(outputs.size());
  std::ranges::transform(outputs, written.begin(), normal_name);
  return [result = normal_name(dataset), written](const std::filesystem::path& file) {
    refuse_to_lose_others(file, result, written);
  };
}

std::string result_in(const std::filesystem::path& file) {
  for (const DatasetInfo& dataset : list_datasets(file)) {
    if (dataset.spec && !dataset.accompanies_result) return dataset.name;
  }
  throw InputError(text("{} holds no result", file.string()));
}

}  // namespace refocal::hdf5
