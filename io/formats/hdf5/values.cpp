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

}  // namespace refocal::hdf5
