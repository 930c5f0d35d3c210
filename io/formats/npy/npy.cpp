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
void read_npy_type(std::string_view value, NpyHeader& header) {
  using enum Scalar;
  static const std::map<std::string_view, DType> kTypes{
      {"b1", {logical}}, {"i1", {int8}},    {"u1", {uint8}},         {"i2", {int16}},         {"u2", {uint16}},
      {"i4", {int32}},   {"u4", {uint32}},  {"i8", {int64}},         {"u8", {uint64}},        {"f2", {float16}},
      {"f4", {float32}}, {"f8", {float64}}, {"c8", {float32, true}}, {"c16", {float64, true}}};
  if (value.starts_with('[')) {
    header.other = "records";
    return;
  }
  if (value.size() < 3) throw InputError(kDamagedHeader);
  const std::string_view name = value.substr(1, value.find(value[0], 1) - 1);
  const auto found = kTypes.find(name.substr(std::min(name.find_first_not_of("<>|="), name.size())));
  if (found == kTypes.end()) {
    header.other = text("NumPy's type {}", name);
    header.is_text = name.find_first_of("SU") != std::string_view::npos;
    return;
  }
  header.spec.dtype = found->second;
  header.order = name.starts_with('>') ? std::endian::big : std::endian::little;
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
  if (std::ssize(shape) > kMaxAxes)
    throw InputError(text("it has {} axes, and the limit is {}", shape.size(), kMaxAxes));
  return shape;
}

}  // namespace

NpyHeader read_npy_header(Index bytes, const std::function<void(Index, std::span<std::byte>)>& fetch) {
  constexpr Index kLongestHeader = kMiB;
  constexpr Index kSignatureBytes = 8;
  std::array<std::uint8_t, 12> lead{};
  if (bytes < std::ssize(lead)) throw InputError(kDamagedHeader);
  fetch(0, as_writable_bytes(std::span(lead).first(kSignatureBytes)));
  const Index start = lead[6] == 1 ? 10 : 12;
  fetch(kSignatureBytes, as_writable_bytes(std::span(lead).subspan(kSignatureBytes, start - kSignatureBytes)));
  Index length = 0;
  for (Index at = start; at-- > kSignatureBytes;) length = 256 * length + lead.at(at);
  if (length > std::min(kLongestHeader, bytes - start)) throw InputError(kDamagedHeader);
  std::string words(length, '\0');
  fetch(start, as_writable_bytes(std::span(words)));

  NpyHeader header{.start = start + length};
  read_npy_type(npy_value(words, "descr"), header);
  if (!header.other.empty()) return header;
  header.spec.shape = npy_shape(npy_value(words, "shape"));
  header.is_fortran = header.spec.elements() > 0 && npy_value(words, "fortran_order").starts_with("True");
  return header;
}

std::unique_ptr<Source> arrange_npy(const NpyHeader& header,
                                    const std::function<std::unique_ptr<Source>(const ArraySpec&)>& open_stored) {
  if (!header.is_fortran) return open_stored(header.spec);
  ArraySpec stored = header.spec;
  std::ranges::reverse(stored.shape);
  std::vector<Slice> reversed = whole_slices(stored.shape);
  std::ranges::reverse(reversed);
  Shape storage_chunk = dense_tile(stored.shape, kMiB / stored.dtype.bytes());
  std::ranges::reverse(storage_chunk);
  return read_in_storage_chunks(make_sliced_source(open_stored(stored), reversed), storage_chunk);
}

std::unique_ptr<Source> open_npy(const std::filesystem::path& path) {
  const auto file = std::make_shared<const platform::File>(platform::File::to_read(path));
  const NpyHeader header = read_npy_header(file->size(), [&](Index position, std::span<std::byte> into) {
    file->read(position, into.data(), std::ssize(into));
  });
  if (!header.other.empty()) throw InputError(text("it holds {}, not numbers of up to 64 bits", header.other));
  return arrange_npy(
      header, [&](const ArraySpec& stored) { return make_dense_source(stored, file, header.start, header.order); });
}

}  // namespace refocal
