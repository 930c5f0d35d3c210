#include "io/formats/npy/npy.hpp"

#include <algorithm>
#include <array>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/sliced.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

constexpr const char* kDamagedHeader = "its .npy header is damaged";

/// What follows a key in the header, which is a Python dict.
std::string_view npy_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError(kDamagedHeader);
  return trimmed(header.substr(colon + 1));
}

/// From such as '<c8'.
std::pair<DType, std::endian> npy_type(std::string_view value) {
  using enum Scalar;
  static const std::map<std::string_view, DType> kTypes{
      {"b1", {logical}}, {"i1", {int8}},    {"u1", {uint8}},         {"i2", {int16}},         {"u2", {uint16}},
      {"i4", {int32}},   {"u4", {uint32}},  {"i8", {int64}},         {"u8", {uint64}},        {"f2", {float16}},
      {"f4", {float32}}, {"f8", {float64}}, {"c8", {float32, true}}, {"c16", {float64, true}}};
  if (value.starts_with('[')) throw InputError("it holds records, not numbers");
  if (value.size() < 3) throw InputError(kDamagedHeader);
  const std::string_view name = value.substr(1, value.find(value[0], 1) - 1);
  const auto found = kTypes.find(name.substr(std::min(name.find_first_not_of("<>|="), name.size())));
  if (found == kTypes.end())
    throw InputError(text("it holds NumPy's type {}, which is no number of up to 64 bits", name));
  return {found->second, name.starts_with('>') ? std::endian::big : std::endian::little};
}

Shape npy_shape(std::string_view value) {
  if (!value.starts_with('(')) throw InputError(kDamagedHeader);
  Shape shape;
  for (std::string_view digits : split(value.substr(1, value.find(')') - 1), ',')) {
    if (digits.empty()) continue;
    if (digits.ends_with('L')) digits.remove_suffix(1);  // As Python 2 wrote them.
    shape.push_back(parse_integer(digits).value_or(-1));
    if (shape.back() < 0) throw InputError(kDamagedHeader);
  }
  return shape;
}

}  // namespace

std::unique_ptr<Source> open_npy(const std::filesystem::path& path) {
  constexpr Index kLongestHeader = kMiB;
  auto file = std::make_shared<const platform::File>(platform::File::to_read(path));
  std::array<std::uint8_t, 12> lead{};
  if (file->size() < std::ssize(lead)) throw InputError(kDamagedHeader);
  file->read(0, reinterpret_cast<std::byte*>(lead.data()), std::ssize(lead));
  const Index start = lead[6] == 1 ? 10 : 12;
  Index length = 0;
  for (Index at = start; at-- > 8;) length = 256 * length + lead.at(at);
  if (length > std::min(kLongestHeader, file->size() - start)) throw InputError(kDamagedHeader);
  std::string header(length, '\0');
  file->read(start, reinterpret_cast<std::byte*>(header.data()), length);

  const auto [dtype, order] = npy_type(npy_value(header, "descr"));
  Shape shape = npy_shape(npy_value(header, "shape"));
  if (!npy_value(header, "fortran_order").starts_with("True") || element_count(shape) == 0)
    return make_dense_source({shape, dtype}, std::move(file), start + length, order);

  std::ranges::reverse(shape);
  std::vector<Slice> reversed = whole_slices(shape);
  std::ranges::reverse(reversed);
  Shape storage_chunk = dense_tile(shape, kMiB / dtype.bytes());
  std::ranges::reverse(storage_chunk);
  return read_in_storage_chunks(
      make_sliced_source(make_dense_source({shape, dtype}, std::move(file), start + length, order), reversed),
      storage_chunk);
}

}  // namespace refocal
