#include "io/formats/hdf5/reader.hpp"

#include <fstream>

#include "engine/core/text.hpp"
#include "io/conventions/matlab.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/conventions.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/matlab_values.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/hdf5/storage.hpp"
#include "io/formats/hdf5/values.hpp"

namespace refocal::hdf5 {
namespace {

Address find_dataset(hid_t file, const Address& address) {
  const std::string signal = nexus_signal(file, address.dataset.empty() ? "/" : address.dataset);
  if (!signal.empty()) return {address.file, signal};
  const std::string path =
      address.dataset.empty() ? obvious_dataset(address.file, list_datasets(address.file)) : address.dataset;
  return {address.file, variable_path(file, path)};
}

/// Whether it is one of the datasets that make up a sparse matrix or an object.
bool is_inside_a_variable(const Metadata& metadata) { return matlab_other(metadata, MetadataPlace::group).has_value(); }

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
  Input input{.address = find_dataset(file, address)};
  const std::string& name = input.address.dataset;
  if (names_matlab_elements(file, name)) {
    input.source = open_matlab_elements(file, input.address);
    return input;
  }
  const hid_t opened = H5Dopen2(file, name.c_str(), H5P_DEFAULT);
  const Handle dataset = opened < 0 ? Handle() : Handle(opened, {});
  const Metadata metadata = MetadataReader().of(dataset, file, name);
  if (dataset < 0 || is_inside_a_variable(metadata)) refuse_dataset(input.address, list_datasets(address.file));
  try {
    input.files = check_storage(dataset);
    input.source = open_values(file, dataset, metadata, input.address);
    input.axes = read_scales(file, dataset, input.source->spec().shape, nexus_axes(file, name));
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", input.address.describe(), error.what()));
  }
  return input;
}

bool names_matlab_elements(const Address& address) {
  const auto held = lock();
  return !address.dataset.empty() && names_matlab_elements(open_file(address.file), address.dataset);
}

std::string read_unit(const Address& address) {
  const auto held = lock();
  const Handle file = open_file(address.file);
  const Handle dataset(H5Dopen2(file, address.dataset.c_str(), H5P_DEFAULT), "read " + address.describe());
  return read_string(dataset, has_attribute(dataset, "units") ? "units" : "unit");
}

}  // namespace refocal::hdf5
