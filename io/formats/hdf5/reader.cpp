#include "io/formats/hdf5/reader.hpp"

#include <fstream>

#include "engine/core/text.hpp"
#include "io/conventions/matlab.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/complex_parts.hpp"
#include "io/formats/hdf5/eiger.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/matlab_values.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/nexus.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/hdf5/values.hpp"

namespace refocal::hdf5 {
namespace {

Address find_dataset(hid_t file, const Address& address) {
  const std::vector<std::string> signals = nexus_signals(file, address.dataset.empty() ? "/" : address.dataset);
  if (signals.size() == 1) return {address.file, signals.front()};
  if (signals.size() > 1) {
    // Only signals are candidates then, and not the many other fields of a NeXus file.
    Catalogue candidates = list_datasets(address.file, address.dataset.empty() ? "/" : address.dataset);
    const std::set<std::string> names(signals.begin(), signals.end());
    std::erase_if(candidates, [&](const DatasetInfo& info) { return !names.contains(info.name); });
    if (!candidates.empty()) return {address.file, obvious_dataset(address.file, candidates)};
  }
  const std::string path =
      address.dataset.empty() ? obvious_dataset(address.file, list_datasets(address.file)) : address.dataset;
  return {address.file, variable_path(file, path)};
}

/// Whether it is one of the datasets that make up a sparse matrix or an object.
bool is_inside_a_variable(const Metadata& metadata) { return matlab_other(metadata, MetadataPlace::group).has_value(); }

Input open_dataset(hid_t file, const Address& address) {
  const std::string& name = address.dataset;
  const hid_t opened = H5Dopen2(file, name.c_str(), H5P_DEFAULT);
  const Handle dataset = opened < 0 ? Handle() : Handle(opened, {});
  const Metadata metadata = MetadataReader().of(dataset, file, name);
  if (dataset < 0 || is_inside_a_variable(metadata)) refuse_dataset(address, list_datasets(address.file));
  try {
    Input input = open_values(file, dataset, metadata, address);
    // The axes of an array type have no scales.
    Shape shape = input.source->spec().shape;
    shape.resize(std::min(shape.size(), shape_of_space(Handle(H5Dget_space(dataset), "read its shape")).size()));
    input.axes = read_scales(file, dataset, shape, nexus_axes(file, name));
    return input;
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", address.describe(), error.what()));
  }
}

}  // namespace

bool is_hdf5(const std::filesystem::path& file) {
  const auto held = lock();
  return H5Fis_hdf5(file.string().c_str()) > 0;
}

bool is_mat_file(const std::filesystem::path& file) {
  std::string word(6, ' ');
  std::ifstream(file, std::ios::binary).read(word.data(), std::ssize(word));
  return word == "MATLAB";
}

Input open_input(const Address& address) {
  const auto held = lock();
  const Handle file = open_file(address.file);
  const Address found = find_dataset(file, address);
  if (names_matlab_elements(file, found.dataset)) return {open_matlab_elements(file, found), found};
  if (!eiger_blocks(try_open(file, found.dataset)).empty()) return open_eiger_scan(file, found);
  const std::optional<PartNames> parts = find_parts_in_group(try_open(file, found.dataset));
  if (!parts) return open_dataset(file, found);
  const auto open_part = [&](const std::string& name) {
    return open_dataset(file, {found.file, path_below(found.dataset, name)});
  };
  Input input = join_complex_parts(open_part(parts->real), open_part(parts->imaginary));
  input.address = found;
  return input;
}

bool names_matlab_elements(const Address& address) {
  const auto held = lock();
  return !address.dataset.empty() && names_matlab_elements(open_file(address.file), address.dataset);
}

std::string read_unit(const Address& address) {
  const auto held = lock();
  const Handle file = open_file(address.file);
  Handle dataset(H5Oopen(file, address.dataset.c_str(), H5P_DEFAULT), "read " + address.describe());
  if (const std::optional<PartNames> parts = find_parts_in_group(dataset)) dataset = try_open(dataset, parts->real);
  return read_string(dataset, has_attribute(dataset, "units") ? "units" : "unit");
}

}  // namespace refocal::hdf5
