#include "io/formats/zarr/filters.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/core/region.hpp"
#include "engine/core/text.hpp"
#include "io/sources/dense.hpp"

namespace refocal::zarr {
namespace {

/// Fills a dense array of this shape from elements that lie `strides` apart. An element is copied as one Word or two.
template <class Word>
void gather_elements(const Shape& shape, const Shape& strides, Index element_bytes, ConstBytes from, Bytes to) {
  std::byte* next = to.data();
  const Shape rows(shape.begin(), shape.end() - 1);
  const Index stride = strides.back() * element_bytes;
  const Index length = shape.back();
  for (Index row = 0, count = element_count(rows); row < count; ++row) {
    const Shape position = position_of(row, rows);
    const std::byte* const first =
        from.data() + std::inner_product(position.begin(), position.end(), strides.begin(), Index{0}) * element_bytes;
    for (Index column = 0; column < length; ++column) {
      for (Index at = 0; at < element_bytes; at += sizeof(Word), next += sizeof(Word))
        std::memcpy(next, first + column * stride + at, sizeof(Word));
    }
  }
}

/// The types of the numbers that a filter takes, and of those that it stores.
struct FilterTypes {
  StoredType decoded;
  StoredType encoded;

  [[nodiscard]] bool are_integers() const {
    return decoded.dtype.scalar < Scalar::float16 && encoded.dtype.scalar < Scalar::float16;
  }
};

StoredType type_in(const Json& configuration, std::string_view key, StoredType otherwise) {
  const Json& name = member(configuration, key);
  const std::optional<StoredType> type = name.is_null() ? otherwise : parse_type(text_in(name));
  if (!type) refuse_member(configuration, key);
  return *type;
}

double number_in(const Json& configuration, std::string_view key) {
  if (!member(configuration, key).is_number()) refuse_member(configuration, key);
  return member(configuration, key).get<double>();
}

/// Adds a filter whose `restore` turns a chunk's stored numbers into those that they stand for.
template <class Wide>
void add_arithmetic(FilterTypes types, const std::function<void(std::vector<Wide>&)>& restore, ArraySpec& chunk,
                    DecoderChain& chain) {
  if (types.decoded.dtype.complex || types.encoded.dtype.complex)
    throw InputError("it has a filter on complex numbers, which Refocal does not undo");
  const Index count = chain.max_stored_bytes() / types.decoded.dtype.bytes();
  const Index stored_bytes = count * types.encoded.dtype.bytes();
  const auto decode = [=](ConstBytes from, Bytes to) -> ConstBytes {
    require_size(from.size(), stored_bytes);
    std::vector<Wide> values = load_elements<Wide>(types.encoded, from);
    if (restore) restore(values);
    store_elements<Wide>(types.decoded, values, to);
    return to.first(count * types.decoded.dtype.bytes());
  };
  chain.add(decode, stored_bytes);
  if (count != chunk.elements()) chunk.shape = {count};
  chunk.dtype = types.encoded.dtype;
}

void add_delta(FilterTypes types, ArraySpec& chunk, DecoderChain& chain) {
  const auto sum_integers = [](std::vector<std::int64_t>& values) {
    std::uint64_t sum = 0;
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(sum += value);
  };
  // NumPy sums in the wider of the two types.
  const auto sum_floats = [scalar = std::max(types.decoded.dtype.scalar, types.encoded.dtype.scalar)](auto& values) {
    double sum = 0;
    for (double& value : values) value = sum = round_to(scalar, sum + value);
  };
  if (types.are_integers()) return add_arithmetic<std::int64_t>(types, sum_integers, chunk, chain);
  add_arithmetic<double>(types, sum_floats, chunk, chain);
}

/// NumPy computes this in the stored type if that is a float, and otherwise in float64.
void add_scale_and_offset(FilterTypes types, const Json& configuration, ArraySpec& chunk, DecoderChain& chain) {
  const Scalar scalar = types.encoded.dtype.scalar;
  const double scale = round_to(scalar, number_in(configuration, "scale"));
  const double offset = round_to(scalar, number_in(configuration, "offset"));
  if (scale == 0) refuse_member(configuration, "scale");
  const auto restore = [=](std::vector<double>& values) {
    for (double& value : values) value = round_to(scalar, round_to(scalar, value / scale) + offset);
  };
  add_arithmetic<double>(types, restore, chunk, chain);
}

void add_conversion(FilterTypes types, ArraySpec& chunk, DecoderChain& chain) {
  if (types.are_integers()) return add_arithmetic<std::int64_t>(types, nullptr, chunk, chain);
  add_arithmetic<double>(types, nullptr, chunk, chain);
}

/// The first byte counts the bits that pad the last.
void add_packed_bits(ArraySpec& chunk, DecoderChain& chain) {
  chunk = {{1 + ceil_div(chain.max_stored_bytes(), 8)}, {Scalar::uint8}};
  const auto decode = [stored_bytes = chunk.bytes()](ConstBytes from, Bytes to) -> ConstBytes {
    require_size(from.size(), stored_bytes);
    for (std::size_t bit = 0; bit < to.size(); ++bit) to[bit] = from[1 + bit / 8] >> (7 - bit % 8) & std::byte{1};
    return to;
  };
  chain.add(decode, chunk.bytes());
}

}  // namespace

void add_transposition(const Shape& order, ArraySpec& chunk, DecoderChain& chain) {
  Shape unchanged(chunk.rank());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  if (!std::ranges::is_permutation(order, unchanged) || chunk.bytes() != chain.max_stored_bytes())
    throw InputError(text("its transposition {} does not fit its chunks", format_position(order)));
  if (order == unchanged) return;
  const ArraySpec plain = chunk;
  for (std::size_t axis = 0; axis < order.size(); ++axis) chunk.shape[axis] = plain.shape[order[axis]];
  const Shape stored_strides = dense_strides(chunk.shape);
  Shape strides(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) strides[order[axis]] = stored_strides[axis];
  const auto decode = [plain, strides](ConstBytes from, Bytes to) -> ConstBytes {
    require_size(from.size(), to.size());
    visit_scalar(plain.dtype.scalar,
                 [&]<class T>(T) { gather_elements<T>(plain.shape, strides, plain.dtype.bytes(), from, to); });
    return to;
  };
  chain.add(decode, chunk.bytes());
}

void add_byte_order(std::endian order, const ArraySpec& chunk, DecoderChain& chain) {
  if (order == std::endian::native || chunk.dtype.bytes() == 1) return;
  const auto decode = [order, dtype = chunk.dtype](ConstBytes from, Bytes to) -> ConstBytes {
    require_size(from.size(), to.size());
    std::ranges::copy(from, to.begin());
    to_native(order, dtype.scalar, to.data(), std::ssize(to) - std::ssize(to) % dtype.bytes());
    return to;
  };
  chain.add(decode, chain.max_stored_bytes());
}

bool try_add_filter(std::string_view name, const Json& configuration, ArraySpec& chunk, DecoderChain& chain) {
  const auto types = [&](std::string_view decoded_key, std::string_view encoded_key) {
    const StoredType decoded = type_in(configuration, decoded_key, {chunk.dtype});
    return FilterTypes{decoded, type_in(configuration, encoded_key, decoded)};
  };
  if (name == "delta") {
    add_delta(types("dtype", "astype"), chunk, chain);
  } else if (name == "fixedscaleoffset") {
    add_scale_and_offset(types("dtype", "astype"), configuration, chunk, chain);
  } else if (name == "quantize") {
    add_conversion(types("dtype", "astype"), chunk, chain);
  } else if (name == "astype") {
    add_conversion(types("decode_dtype", "encode_dtype"), chunk, chain);
  } else if (name == "packbits") {
    add_packed_bits(chunk, chain);
  } else {
    return name == "bitround";  // What it stores are the values.
  }
  return true;
}

}  // namespace refocal::zarr
