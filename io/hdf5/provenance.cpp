#include "io/hdf5/provenance.hpp"

#include <algorithm>
#include <array>

#include "engine/core/text.hpp"
#include "io/hdf5/attributes.hpp"
#include "io/hdf5/listing.hpp"

namespace refocal::hdf5 {
namespace {

/// MATLAB and matio take no variable from this group.
constexpr const char* kArraysGroup = "/#refs#";

// Names of attributes that do not hold for a result. One that ends in _ stands for all that start so.
constexpr std::array kAboutStorage{"refocal_",   "MATLAB_",   "DIMENSION_", "IMAGE_",         "OCTAVE_",
                                   "PYTABLES_",  "CLASS",     "NAME",       "REFERENCE_LIST", "scale_factor",
                                   "add_offset", "_Unsigned", "_FillValue", "missing_value"};
/// In other files than netCDF's and NeXus's, these are the user's own.
constexpr std::array kAboutStructure{"_NCProperties",
                                     "_Netcdf4Dimid",
                                     "_Netcdf4Coordinates",
                                     "_nc3_strict",
                                     "Conventions",
                                     "valid_",
                                     "actual_range",
                                     "coordinates",
                                     "grid_mapping",
                                     "bounds",
                                     "ancillary_variables",
                                     "NX_",
                                     "NeXus_version",
                                     "HDF5_",
                                     "h5py_version",
                                     "file_",
                                     "creator",
                                     "default",
                                     "signal",
                                     "axes",
                                     "target"};
constexpr std::array kAboutValues{"units", "unit", "long_name", "standard_name", "cell_methods"};

std::vector<std::string_view> names_to_drop(hid_t input, bool keeps_values) {
  std::vector<std::string_view> names(kAboutStorage.begin(), kAboutStorage.end());
  constexpr std::array kSigns{"_NCProperties", "Conventions", "NeXus_version", "NX_class", "default"};
  if (std::ranges::any_of(kSigns, [&](const char* sign) { return has_attribute(input, sign); }))
    names.insert(names.end(), kAboutStructure.begin(), kAboutStructure.end());
  if (!keeps_values) names.insert(names.end(), kAboutValues.begin(), kAboutValues.end());
  return names;
}

/// Throws InputError.
void copy_attribute(hid_t from, hid_t to, const std::string& name) {
  const std::string action = "copy " + name;
  const Handle original(H5Aopen(from, name.c_str(), H5P_DEFAULT), action);
  const Handle type(H5Tcopy(Handle(H5Aget_type(original), action)), action);
  if (check(H5Tdetect_class(type, H5T_REFERENCE), action) > 0) return;  // It would lead nowhere.
  const Handle space(H5Aget_space(original), action);
  std::vector<std::byte> values(std::max<std::size_t>(element_count(shape_of_space(space)), 1) * H5Tget_size(type));
  check(H5Aread(original, type, values.data()), action);
  const auto reclaim = [&](std::byte* read) { H5Dvlen_reclaim(type, space, H5P_DEFAULT, read); };
  const std::unique_ptr<std::byte, decltype(reclaim)> strings(values.data(), reclaim);
  check(H5Awrite(Handle(H5Acreate2(to, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT), action), type,
                 values.data()),
        action);
}

void copy_attributes(hid_t from, hid_t to, const std::vector<std::string_view>& dropped,
                     std::vector<std::string>& failed) {
  std::vector<std::string> names;
  const H5A_operator2_t collect = [](hid_t, const char* name, const H5A_info_t*, void* found) -> herr_t {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  if (H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names) < 0)
    failed.emplace_back("some that are damaged");
  for (const std::string& name : names) {
    const auto matches = [&](std::string_view other) {
      return other.ends_with('_') ? name.starts_with(other) : name == other;
    };
    if (std::ranges::any_of(dropped, matches)) continue;
    try {
      copy_attribute(from, to, name);
    } catch (const InputError&) {
      failed.push_back(name);
    }
  }
}

}  // namespace

std::string recorded_array_address(std::size_t number) { return text(":{}/option_{}", kArraysGroup, number); }

std::vector<std::string> add_provenance(const Writer& writer, hid_t result, const Provenance& provenance) {
  if (provenance.run.empty()) return {};
  write_string(writer.file(), kRunAttribute, provenance.run, writer.action());
  write_string(writer.file(), kPipelineAttribute, provenance.pipeline, writer.action());
  write_string(writer.file(), kInputAttribute, provenance.input, writer.action());
  const Handle group = provenance.arrays.empty() ? Handle() : writer.add_group(kArraysGroup);
  for (std::size_t number = 0; const auto& [spec, bytes] : provenance.arrays) {
    const Handle array = writer.add_array(recorded_array_address(number++).substr(1), spec, bytes.data());
    write_string(array, kRoleAttribute, "option", writer.action());
  }

  std::vector<std::string> failed;
  if (!provenance.attributes_from) return failed;
  const auto& [path, name] = *provenance.attributes_from;
  const Handle input = open_file(path);
  const std::string action = "read " + path.string();
  const std::vector<std::string_view> dropped = names_to_drop(input, provenance.keeps_values);
  copy_attributes(Handle(H5Oopen(input, "/", H5P_DEFAULT), action), writer.file(), dropped, failed);
  copy_attributes(Handle(H5Oopen(input, name.c_str(), H5P_DEFAULT), action), result, dropped, failed);
  return failed;
}

std::string read_recorded(const std::filesystem::path& file, const char* attribute) try {
  const auto held = lock();
  return read_string(open_file(file), attribute);
} catch (const InputError&) {
  return {};
}

}  // namespace refocal::hdf5
