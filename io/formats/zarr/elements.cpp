#include "io/formats/zarr/elements.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "engine/core/text.hpp"
#include "io/sources/dense.hpp"
#include "ops/elementwise/cast_math.hpp"

namespace refocal::zarr {
namespace {

struct TypeNames {
  std::string_view in_format_3;
  std::string_view in_numpy;
  DType dtype;
};

constexpr std::array<TypeNames, 14> kTypeNames{{{"bool", "b1", {Scalar::logical}},
                                                {"int8", "i1", {Scalar::int8}},
                                                {"uint8", "u1", {Scalar::uint8}},
                                                {"int16", "i2", {Scalar::int16}},
                                                {"uint16", "u2", {Scalar::uint16}},
                                                {"int32", "i4", {Scalar::int32}},
                                                {"uint32", "u4", {Scalar::uint32}},
                                                {"int64", "i8", {Scalar::int64}},
                                                {"uint64", "u8", {Scalar::uint64}},
                                                {"float16", "f2", {Scalar::float16}},
                                                {"float32", "f4", {Scalar::float32}},
                                                {"float64", "f8", {Scalar::float64}},
                                                {"complex64", "c8", {Scalar::float32, true}},
                                                {"complex128", "c16", {Scalar::float64, true}}}};

template <class To, class From>
To convert_element(From value) {
  if constexpr (std::is_same_v<From, Half>) {
    return convert_element<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Half>) {
    return to_half(static_cast<double>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    // Damage may give any number, and converting one that is out of range is undefined.
    if (value >= 0 && value < 0x1p64) return static_cast<To>(static_cast<std::uint64_t>(value));
    return value < 0 && value >= -0x1p63 ? static_cast<To>(static_cast<std::int64_t>(value)) : To{};
  } else {
    return static_cast<To>(value);
  }
}

/// As visit_scalar, with a boolean as its byte.
template <class Visitor>
void visit_number(Scalar scalar, const Visitor& visitor) {
  visit_scalar(scalar, [&]<class T>(T) { visitor(std::conditional_t<std::is_same_v<T, Logical>, std::uint8_t, T>{}); });
}

/// Returns whether `value` is one of the ways to write a real number of this type.
bool try_store_fill(const Json& value, Scalar scalar, Bytes to) {
  const auto store = [&]<class Wide>(Wide number, Scalar as) {
    store_elements<Wide>({{as}}, {&number, 1}, to);
    return true;
  };
  if (value.is_boolean()) return store(std::int64_t{value.get<bool>() ? 1 : 0}, scalar);
  if (value.is_number_integer() && scalar < Scalar::float16) return store(value.get<std::int64_t>(), scalar);
  if (value.is_number()) return store(value.get<double>(), scalar);
  if (scalar < Scalar::float16) return false;
  const std::string word = text_in(value);
  if (word == "NaN") return store(std::nan(""), scalar);
  if (word == "Infinity" || word == "-Infinity") return store(word[0] == '-' ? -HUGE_VAL : HUGE_VAL, scalar);
  // Zarr 3 may give a float's bits.
  std::uint64_t bits = 0;
  const char* const end = word.data() + word.size();
  if (!word.starts_with("0x") || word.size() != 2 + 2 * to.size() ||
      std::from_chars(word.data() + 2, end, bits, 16).ptr != end)
    return false;
  const Scalar as_wide = to.size() == 2 ? Scalar::int16 : to.size() == 4 ? Scalar::int32 : Scalar::int64;
  return store(static_cast<std::int64_t>(bits), as_wide);
}

}  // namespace

std::optional<StoredType> parse_type(std::string_view name) {
  const std::endian order = name.starts_with('>') ? std::endian::big : std::endian::little;
  if (name.find_first_of("<>|=") == 0) name.remove_prefix(1);
  for (const TypeNames& type : kTypeNames) {
    if (name == type.in_format_3 || name == type.in_numpy) return StoredType{type.dtype, order};
  }
  return std::nullopt;
}

std::vector<std::byte> parse_fill_value(const Json& metadata, DType dtype) {
  const Json& value = member(metadata, "fill_value");
  std::vector<std::byte> element(dtype.bytes());
  if (value.is_null()) return element;
  const Bytes real = Bytes(element).first(DType{dtype.scalar}.bytes());
  const bool is_valid = dtype.complex && value.is_array() && value.size() == 2
                            ? try_store_fill(value[0], dtype.scalar, real) &&
                                  try_store_fill(value[1], dtype.scalar, Bytes(element).last(real.size()))
                            : try_store_fill(value, dtype.scalar, real);
  if (!is_valid) refuse_member(metadata, "fill_value");
  return element;
}

template <class Wide>
std::vector<Wide> load_elements(StoredType type, ConstBytes from) {
  std::vector<Wide> values;
  visit_number(type.dtype.scalar, [&]<class T>(T) {
    std::vector<T> stored(from.size() / sizeof(T));
    const Bytes bytes = as_writable_bytes(std::span(stored));
    std::ranges::copy(from.first(bytes.size()), bytes.begin());
    to_native(type.order, type.dtype.scalar, bytes.data(), std::ssize(bytes));
    values.resize(stored.size());
    std::ranges::transform(stored, values.begin(), convert_element<Wide, T>);
  });
  return values;
}

template <class Wide>
void store_elements(StoredType type, std::span<const Wide> values, Bytes to) {
  visit_number(type.dtype.scalar, [&]<class T>(T) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const T element = convert_element<T>(values[index]);
      std::memcpy(to.data() + index * sizeof(T), &element, sizeof(T));
    }
    to_native(type.order, type.dtype.scalar, to.data(), static_cast<Index>(values.size() * sizeof(T)));
  });
}

template std::vector<double> load_elements(StoredType, ConstBytes);
template std::vector<std::int64_t> load_elements(StoredType, ConstBytes);
template void store_elements(StoredType, std::span<const double>, Bytes);
template void store_elements(StoredType, std::span<const std::int64_t>, Bytes);

double round_to(Scalar scalar, double value) {
  if (scalar == Scalar::float16) return static_cast<float>(to_half(value));
  return scalar == Scalar::float32 ? static_cast<float>(value) : value;
}

}  // namespace refocal::zarr
