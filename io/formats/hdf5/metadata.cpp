#include "io/formats/hdf5/metadata.hpp"

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/backing.hpp"
#include "io/formats/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadMetadata = "read its metadata";

std::optional<Scalar> real_scalar(hid_t type) {
  const std::optional<Element> element = read_as_number(type);
  return element && !element->dtype.complex && element->shape.empty() ? std::optional(element->dtype.scalar)
                                                                      : std::nullopt;
}

std::optional<Metadatum> find_attribute(hid_t object, const std::string& name) {
  if (object < 0 || name.empty() || !has_attribute(object, name.c_str())) return std::nullopt;
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), kReadMetadata);
  if (const std::optional<Scalar> scalar = real_scalar(Handle(H5Aget_type(attribute), kReadMetadata)))
    return Metadatum{.numbers = read_numbers(object, name.c_str()), .type = *scalar};
  return Metadatum{.text = join(read_strings(object, name.c_str()), ",")};
}

std::optional<Metadatum> find_field(hid_t field) {
  if (field < 0 || H5Iget_type(field) != H5I_DATASET) return std::nullopt;
  const std::optional<Scalar> scalar = real_scalar(Handle(H5Dget_type(field), kReadMetadata));
  const Index count = element_count(shape_of_space(Handle(H5Dget_space(field), kReadMetadata)));
  if (!scalar || count == 0 || count > kMaxMetadataNumbers) return Metadatum{};
  check_storage(field);
  Metadatum found{.numbers = std::vector<double>(count), .type = *scalar};
  check(H5Dread(field, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.numbers.data()), kReadMetadata);
  return found;
}

std::optional<Metadatum> find_fill(hid_t dataset) {
  double fill = 0;
  if (H5Pget_fill_value(Handle(H5Dget_create_plist(dataset), kReadMetadata), H5T_NATIVE_DOUBLE, &fill) < 0)
    return std::nullopt;
  return Metadatum{.numbers = {fill}};
}

Metadata metadata_at(const NamedLink& link, hid_t dataset, const Shape& dimensions) {
  return {link.name, [=](MetadataPlace place, const std::string& name) -> std::optional<Metadatum> {
            switch (place) {
              case MetadataPlace::dataset: return find_attribute(dataset, name);
              case MetadataPlace::group: return find_attribute(*link.group, name);
              case MetadataPlace::file: return find_attribute(try_open(dataset, "/"), name);
              case MetadataPlace::sibling: return find_field(try_open(*link.group, name));
              case MetadataPlace::fill: return find_fill(dataset);
              case MetadataPlace::dimensions: break;
            }
            if (dimensions.empty()) return std::nullopt;
            return Metadatum{.numbers = {dimensions.begin(), dimensions.end()}};
          }};
}

}  // namespace

Metadata MetadataReader::of(hid_t dataset, hid_t file, const std::string& path) {
  const std::vector<NamedLink> links = links_.links_to(dataset, file, path);
  const Shape dimensions = dimensions_.beyond(dataset);
  Metadata named = metadata_at(links.front(), dataset, dimensions);
  for (std::size_t i = 1; i < links.size(); ++i) named.aliases.push_back(metadata_at(links[i], dataset, dimensions));
  return named;
}

Metadata MetadataReader::of(hid_t dataset) {
  return of(dataset, dataset,
            read_name([&](char* name, std::size_t size) { return H5Iget_name(dataset, name, size); }));
}

Metadata attributes_of(hid_t object) {
  return {.find = [=](MetadataPlace /*place*/, const std::string& name) { return find_attribute(object, name); }};
}

}  // namespace refocal::hdf5
