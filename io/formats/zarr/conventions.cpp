#include "io/formats/zarr/conventions.hpp"

#include "io/common/base64.hpp"
#include "io/conventions/decoding.hpp"
#include "io/formats/zarr/array_metadata.hpp"
#include "io/formats/zarr/elements.hpp"

namespace refocal::zarr {
namespace {

/// In Zarr 3, xarray writes a float's _FillValue as the eight bytes of a little-endian double in Base64.
std::optional<double> decode_base64_double(std::string_view letters) {
  const std::optional<std::vector<std::byte>> bytes = from_base64(letters);
  if (!bytes || bytes->size() != sizeof(double) || !letters.ends_with('=')) return std::nullopt;
  return load_elements<double>({{Scalar::float64}, std::endian::little}, *bytes).front();
}

Metadatum to_metadatum(const Json& value) {
  Metadatum found{text_in(value)};
  if (const std::optional<double> number = decode_base64_double(found.text)) found.numbers = {*number};
  if (value.is_number_integer() || (value.is_array() && !value.empty() && value.front().is_number_integer()))
    found.type = Scalar::int64;
  // Going through a single number gives that number.
  for (const Json& item : value) {
    if (item.is_number()) found.numbers.push_back(item.get<double>());
  }
  return found;
}

const Json& attribute_of(const Node& array, const std::string& name) {
  if (name != "_FillValue" || !array.is_format_2 || array.attributes.contains(name) || array.dimension_names().empty())
    return member(array.attributes, name);
  // In Zarr 2, xarray keeps it as the fill value. Other writers name dimensions too, and leave that at 0.
  const Json& fill = member(array.metadata, "fill_value");
  const bool is_packed = array.attributes.contains("scale_factor") || array.attributes.contains("add_offset");
  return fill.is_number() && (fill != 0 || is_packed) ? fill : member(array.attributes, name);
}

}  // namespace

std::unique_ptr<Source> open_values(const Node& array) {
  std::unique_ptr<Source> stored = make_chunk_source(array.folder, describe_chunks(array));
  const auto find = [&](MetadataPlace place, const std::string& name) -> std::optional<Metadatum> {
    if (place != MetadataPlace::dataset || name.starts_with("MATLAB_")) return std::nullopt;
    const Json& value = attribute_of(array, name);
    return value.is_null() ? std::nullopt : std::optional(to_metadatum(value));
  };
  const std::optional<Conversion> conversion = find_decoding({.find = find}, *stored).conversion;
  return conversion ? make_converted_source(std::move(stored), nullptr, *conversion) : std::move(stored);
}

}  // namespace refocal::zarr
