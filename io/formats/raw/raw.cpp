#include "io/formats/raw/raw.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/sources/dense.hpp"

namespace refocal {
namespace {

constexpr std::string_view kBigEndianSuffix = "be";

DType raw_type(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(Scalar::float64); ++number) {
    const DType real{static_cast<Scalar>(number)};
    if (name == real.name()) return real;
    if (name == real.as_complex().name() || name == "complex-" + real.name()) return real.as_complex();
  }
  throw InputError(
      text("{} is no type; they are written as uint16, float32, complex64, complex-int16 or int16be", name));
}

Index raw_number(std::string_view digits, Index least, const char* rule) {
  const std::optional<Index> number = parse_integer(digits);
  if (!number || *number < least) throw InputError(text(R"({}, not "{}")", rule, digits));
  return *number;
}

}  // namespace

RawLayout parse_raw_layout(const std::string& dataset) {
  const std::vector<std::string_view> fields = split(std::string_view(dataset).substr(kRawPrefix.size()), ':');
  if (fields.size() < 2 || fields.size() > 3) throw InputError("raw binary needs TYPE:SHAPE, as in uint16:-1,512");
  const bool is_big = fields[0].ends_with(kBigEndianSuffix);
  ArraySpec spec{.dtype = raw_type(fields[0].substr(0, fields[0].size() - (is_big ? kBigEndianSuffix.size() : 0)))};
  for (const std::string_view extent : split(fields[1], ','))
    spec.shape.push_back(raw_number(extent, -1, "a shape has whole numbers between commas, of which one may be -1"));
  const Index offset = fields.size() == 3 ? raw_number(fields[2], 0, "the offset must be a count of bytes") : 0;
  return {spec, offset, is_big ? std::endian::big : std::endian::little};
}

RawLayout parse_raw_frames(const std::string& dataset) {
  RawLayout layout = parse_raw_layout(dataset);
  Shape& shape = layout.spec.shape;
  const bool is_endless = shape.front() == -1;
  shape.erase(shape.begin());
  if (!is_endless || std::ranges::any_of(shape, [](Index length) { return length < 1; }))
    throw InputError("a stream's shape is -1 and then the lengths of a frame, as in uint16:-1,2048,2048");
  return layout;
}

std::unique_ptr<Source> open_raw(const Address& address, std::vector<std::string>& warnings) {
  auto [spec, offset, order] = parse_raw_layout(address.dataset);
  auto file = std::make_shared<const platform::File>(platform::File::to_read(address.file));
  const Index held = file->size() - offset;
  if (held < 0) throw InputError(text("the offset is {}, but the file has {} bytes", offset, file->size()));
  if (const auto open = std::ranges::find(spec.shape, -1); open != spec.shape.end()) {
    *open = 1;
    if (std::ranges::min(spec.shape) < 1) throw InputError("beside one -1, a shape's lengths must be positive");
    if (held % spec.bytes() != 0) {
      throw InputError(text("its {} bytes are no whole number of {}, which takes {}; {} are left over", held,
                            spec.describe(), spec.bytes(), held % spec.bytes()));
    }
    *open = held / spec.bytes();
  }
  if (held > spec.bytes())
    warnings.push_back(text("the last {} bytes of {} are not read", held - spec.bytes(), address.file.string()));
  return make_dense_source(spec, std::move(file), offset, order);
}

}  // namespace refocal
