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

/// These say how the input was stored, what it was linked to, or which program wrote it.
bool is_about_the_file(std::string_view name) {
  constexpr std::array kPrefixes{"refocal_", "MATLAB_", "DIMENSION_", "_N",    "_nc",   "NX_",
                                 "IMAGE_",   "OCTAVE_", "valid_",     "file_", "HDF5_", "PYTABLES_"};
  constexpr std::array kNames{"CLASS",        "NAME",          "REFERENCE_LIST", "VERSION",
                              "FLAVOR",       "scale_factor",  "add_offset",     "_Unsigned",
                              "_FillValue",   "missing_value", "actual_range",   "coordinates",
                              "grid_mapping", "bounds",        "Conventions",    "ancillary_variables",
                              "default",      "signal",        "axes",           "target",
                              "creator",      "NeXus_version", "h5py_version"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); }) ||
         std::ranges::count(kNames, name) > 0;
}

bool is_about_the_values(std::string_view name) {
  constexpr std::array kNames{"units", "unit", "long_name", "standard_name", "cell_methods"};
  return std::ranges::count(kNames, name) > 0;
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

void copy_attributes(hid_t from, hid_t to, bool keeps_values, std::vector<std::string>& failed) {
  std::vector<std::string> names;
  const H5A_operator2_t collect = [](hid_t, const char* name, const H5A_info_t*, void* found) -> herr_t {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  if (H5Aiterate2(from, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names) < 0)
    failed.emplace_back("some that are damaged");
  for (const std::string& name : names) {
    if (is_about_the_file(name) || (!keeps_values && is_about_the_values(name))) continue;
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
  copy_attributes(Handle(H5Oopen(input, "/", H5P_DEFAULT), action), writer.file(), provenance.keeps_values, failed);
  copy_attributes(Handle(H5Oopen(input, name.c_str(), H5P_DEFAULT), action), result, provenance.keeps_values, failed);
  return failed;
}

std::string read_recorded(const std::filesystem::path& file, const char* attribute) try {
  const auto held = lock();
  return read_string(open_file(file), attribute);
} catch (const InputError&) {
  return {};
}

}  // namespace refocal::hdf5
