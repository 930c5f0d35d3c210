#pragma once

// The types of Zarr's elements, and arithmetic on them as its filters need.

#include <bit>
#include <optional>

#include "io/common/codecs.hpp"
#include "io/formats/zarr/json.hpp"

namespace refocal::zarr {

struct StoredType {
  DType dtype;
  std::endian order = std::endian::native;
};

/// From a name of Zarr 3, such as "uint16", or of NumPy, such as ">u2". Nothing for any but numbers.
std::optional<StoredType> parse_type(std::string_view name);

/// One element with an array's fill_value, in this machine's order. Throws InputError.
std::vector<std::byte> parse_fill_value(const Json& metadata, DType dtype);

/// These convert real elements from and to a Wide, which is double or std::int64_t. Integers wrap round as they narrow.
template <class Wide>
std::vector<Wide> load_elements(StoredType type, ConstBytes from);
template <class Wide>
void store_elements(StoredType type, std::span<const Wide> values, Bytes to);

/// The nearest value of a float's type. A number stays as it is for any other type.
double round_to(Scalar scalar, double value);

}  // namespace refocal::zarr
