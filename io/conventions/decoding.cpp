#include "io/conventions/decoding.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "engine/runtime/slabs.hpp"
#include "io/conventions/matlab.hpp"
#include "io/conventions/packing.hpp"

namespace refocal {
namespace {

bool has_value(Source& stored, Number value) {
  bool is_found = false;
  for_each_slab(whole(stored.spec().shape), [&](const Region& slab) {
    is_found = is_found || std::ranges::count(read_numbers(stored, slab), value) > 0;
  });
  return is_found;
}

}  // namespace

bool is_only_for_gaps(const Metadata& metadata, const Conversion& conversion, Scalar stored) {
  return as_unsigned(stored) == Scalar::uint64 && !conversion.is_scaled() && !conversion.is_unsigned &&
         !conversion.has_valid_range() && !metadata.has(MetadataPlace::dataset, "_FillValue") &&
         !metadata.has(MetadataPlace::dataset, "missing_value");
}

std::optional<std::string> stands_for_other(const Metadata& metadata) {
  if (metadata.get(MetadataPlace::dataset, "NAME").text.starts_with("This is a netCDF dimension but not a netCDF var"))
    return "only the length of a netCDF dimension";
  if (const std::optional<std::string> variable = matlab_other(metadata, MetadataPlace::group))
    return "a part of " + *variable;
  return matlab_other(metadata, MetadataPlace::dataset);
}

Decoding find_decoding(const Metadata& metadata, Source& stored) {
  if (const std::optional<std::string> other = stands_for_other(metadata))
    throw InputError(text("it holds {}, not an array of numbers", *other));
  const ArraySpec& spec = stored.spec();
  const auto read_size = [&] {
    std::vector<double> size;
    if (spec.elements() == 0 || spec.elements() > kMaxAxes) return size;
    for (const Number extent : read_numbers(stored, whole(spec.shape))) size.push_back(extent.real());
    return size;
  };
  if (const std::optional<ArraySpec> empty = matlab_empty(metadata, read_size)) return {*empty};
  const ArraySpec typed{spec.shape, matlab_dtype(metadata, spec.dtype)};
  const std::optional<Conversion> conversion = spec.elements() > 0 ? find_packing(metadata, typed.dtype) : std::nullopt;
  if (conversion && is_only_for_gaps(metadata, *conversion, typed.dtype.scalar) &&
      !has_value(stored, conversion->missing.front()))
    return {typed};
  return {typed, conversion};
}

}  // namespace refocal
