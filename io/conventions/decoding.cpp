#include "io/conventions/decoding.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/runtime/read_numbers.hpp"
#include "engine/runtime/slabs.hpp"
#include "io/conventions/matlab.hpp"
#include "io/conventions/packing.hpp"

namespace refocal {

bool has_gaps(Source& stored, const Conversion& conversion) {
  bool is_found = conversion.is_padded();
  bool is_too_wide = false;
  if (stored.spec().elements() == 0) return is_found;
  for_each_slab(whole(stored.spec().shape), [&](const Region& slab) {
    std::vector<double> values;
    for (const Number number : read_numbers(stored, slab)) values.push_back(number.real());
    conversion.apply(values);
    is_found = is_found || std::ranges::any_of(values, [](double value) { return std::isnan(value); });
    is_too_wide = is_too_wide || std::ranges::any_of(values, [](double value) { return std::abs(value) >= 0x1p53; });
    if (is_found && is_too_wide)
      throw InputError("its missing values need float64 for NaN, which would round its integers of 2^53 and more");
  });
  return is_found;
}

bool is_only_for_gaps(const Conversion& conversion, DType stored) {
  return as_unsigned(stored.scalar) == Scalar::uint64 && !stored.complex && !conversion.is_scaled() &&
         !conversion.is_unsigned;
}

std::optional<std::string> stands_for_other(const Metadata& metadata) {
  if (metadata.get(MetadataPlace::dataset, "NAME").text.starts_with("This is a netCDF dimension but not a netCDF var"))
    return "only the length of a netCDF dimension";
  if (const std::optional<std::string> variable = matlab_other(metadata, MetadataPlace::group))
    return "a part of " + *variable;
  for (const Metadata& alias : metadata.aliases) {
    if (std::optional<std::string> other = stands_for_other(alias)) return other;
  }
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
  if (spec.elements() == 0 && !metadata.has(MetadataPlace::dimensions, {})) return {typed};
  const std::optional<Conversion> conversion = find_packing(metadata, typed.dtype);
  if (!conversion) return {typed};
  if (conversion->is_padded() && !std::ranges::equal(conversion->padded_shape, spec.shape, std::greater_equal{}))
    throw InputError(text("it does not fit its dimensions, {}", format_shape(conversion->padded_shape)));
  if (is_only_for_gaps(*conversion, typed.dtype) && !has_gaps(stored, *conversion)) return {typed};
  return {typed, conversion};
}

}  // namespace refocal
