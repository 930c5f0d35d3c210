#include "io/formats/hdf5/reader.hpp"

#include <fstream>

#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/conventions/decoding.hpp"
#include "io/conventions/matlab.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/conventions.hpp"
#include "io/formats/hdf5/dataset_source.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/hdf5/storage.hpp"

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

/// A further owner of the identifier.
Handle share(hid_t id) {
  check(H5Iinc_ref(id), "open it");
  return {id, "open it"};
}

std::unique_ptr<Source> open_values(hid_t file, hid_t dataset, const Metadata& metadata, const Address& address) {
  if (const std::optional<std::string> other = stands_for_other(metadata))
    throw InputError(text("it holds {}, not an array of numbers", *other));
  const Handle type(H5Dget_type(dataset), "read its type");
  std::optional<Element> element = read_as_number(type);
  if (!element) throw InputError(text("it holds {}, not numbers", describe_other(type)));
  element->dtype = matlab_dtype(metadata, element->dtype);
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), "read its shape"));
  std::unique_ptr<Source> stored =
      element_count(shape) == 0 ? std::make_unique<MemorySource>(ArraySpec{shape, element->dtype}, nullptr)
                                : make_dataset_source(shape, std::move(*element), share(file), share(dataset), address);
  const auto [spec, conversion] = find_decoding(metadata, *stored);
  if (conversion) return make_converted_source(std::move(stored), nullptr, *conversion);
  return spec.elements() == 0 ? std::make_unique<MemorySource>(spec, nullptr) : std::move(stored);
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
  Input input{.address = find_dataset(file, address)};
  const std::string& name = input.address.dataset;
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

std::string read_unit(const Address& address) {
  const auto held = lock();
  const Handle file = open_file(address.file);
  const Handle dataset(H5Dopen2(file, address.dataset.c_str(), H5P_DEFAULT), "read " + address.describe());
  return read_string(dataset, has_attribute(dataset, "units") ? "units" : "unit");
}

}  // namespace refocal::hdf5
