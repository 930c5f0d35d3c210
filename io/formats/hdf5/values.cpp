#include "io/formats/hdf5/values.hpp"

#include "engine/core/text.hpp"
#include "engine/runtime/memory_endpoint.hpp"
#include "io/conventions/decoding.hpp"
#include "io/conventions/matlab.hpp"
#include "io/formats/hdf5/dataset_source.hpp"

namespace refocal::hdf5 {

Handle share(hid_t id) {
  check(H5Iinc_ref(id), "open it");
  return {id, "open it"};
}

Input open_values(hid_t file, hid_t dataset, const Metadata& metadata, const Address& address) {
  if (const std::optional<std::string> other = stands_for_other(metadata))
    throw InputError(text("it holds {}, not an array of numbers", *other));
  const Handle type(H5Dget_type(dataset), "read its type");
  std::optional<Element> element = read_as_number(type);
  if (!element) throw InputError(text("it holds {}, not numbers", describe_other(type)));
  element->dtype = matlab_dtype(metadata, element->dtype);
  const Backing backing = find_backing(dataset);
  Input input{
      .address = address, .files = backing.files, .growing_files = backing.growing_files, .missing = backing.missing};
  if (!backing.growing_files.empty()) input.warnings.push_back(still_being_written(backing.growing_files.front()));
  const Shape shape = shape_with_elements(dataset, *element);
  input.source = element_count(shape) == 0 ? std::make_unique<MemorySource>(ArraySpec{shape, element->dtype}, nullptr)
                                           : make_dataset_source(file, dataset, *element, backing, address);
  const auto [spec, conversion] = find_decoding(metadata, *input.source);
  if (conversion) {
    input.source = make_converted_source(std::move(input.source), nullptr, *conversion);
  } else if (spec.elements() == 0) {
    input.source = std::make_unique<MemorySource>(spec, nullptr);
  }
  return input;
}

Input join_complex_parts(Input real, Input imaginary) {
  const ArraySpec first = real.source->spec();
  const ArraySpec second = imaginary.source->spec();
  if (first.shape != second.shape)
    throw InputError(text("its real part is {}, but its imaginary part is {}", first.describe(), second.describe()));
  const Scalar scalar = first.dtype == second.dtype ? first.dtype.scalar : Scalar::float64;
  real.source = make_converted_source(std::move(real.source), std::move(imaginary.source), {.to = scalar});
  std::ranges::copy(imaginary.files, std::back_inserter(real.files));
  std::ranges::copy(imaginary.growing_files, std::back_inserter(real.growing_files));
  std::ranges::copy(imaginary.missing, std::back_inserter(real.missing));
  if (real.warnings.empty()) real.warnings = imaginary.warnings;
  return real;
}

}  // namespace refocal::hdf5
