#include "io/formats/hdf5/output/object_header.hpp"

#include <bit>
#include <vector>

#include "engine/core/error.hpp"
#include "engine/core/region.hpp"

namespace refocal::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little, "HDF5's own structures are little-endian");

enum class Message : std::uint8_t { dataspace = 0x01, layout = 0x08, attribute = 0x0C, continuation = 0x10 };

Index read_field(const platform::File& file, Index offset, Index bytes) {
  Index number = 0;
  file.read(offset, reinterpret_cast<std::byte*>(&number), bytes);
  return number;
}

/// Where the bodies of the messages of this type start.
std::vector<Index> find_messages(const platform::File& file, Index header, Message wanted) {
  constexpr Index kPrefixBytes = 16;
  constexpr Index kMessagePrefixBytes = 8;
  REFOCAL_CHECK(read_field(file, header, 1) == 1);
  std::vector<Index> found;
  std::vector<Interval> blocks{{header + kPrefixBytes, read_field(file, header + 8, 4)}};
  while (!blocks.empty()) {
    const Interval block = blocks.back();
    blocks.pop_back();
    for (Index at = block.begin; at + kMessagePrefixBytes <= block.end();) {
      const Index type = read_field(file, at, 2);
      const Index body = at + kMessagePrefixBytes;
      if (type == static_cast<Index>(wanted)) found.push_back(body);
      if (type == static_cast<Index>(Message::continuation))
        blocks.push_back({read_field(file, body, 8), read_field(file, body + 8, 8)});
      at = body + read_field(file, at + 2, 2);
    }
  }
  return found;
}

Index find_message(const platform::File& file, Index header, Message wanted, Index version) {
  const std::vector<Index> found = find_messages(file, header, wanted);
  REFOCAL_CHECK(found.size() == 1 && read_field(file, found.front(), 1) == version);
  return found.front();
}

}  // namespace

Index find_extent(const platform::File& file, Index header, std::size_t axis) {
  return find_message(file, header, Message::dataspace, 1) + 8 + 8 * static_cast<Index>(axis);
}

Index find_index_address(const platform::File& file, Index header) {
  return find_message(file, header, Message::layout, 3) + 3;  // It follows the version, the class and the rank.
}

Index find_attribute_value(const platform::File& file, Index header, std::string_view name) {
  for (const Index body : find_messages(file, header, Message::attribute)) {
    // In version 1, the sizes of the name, the type and the space are followed by those, each padded to 8 bytes.
    if (read_field(file, body, 1) != 1 || read_field(file, body + 2, 2) != std::ssize(name) + 1) continue;
    std::string found(name.size(), '\0');
    file.read(body + 8, reinterpret_cast<std::byte*>(found.data()), std::ssize(found));
    if (found != name) continue;
    Index value = body + 8;
    for (const Index size : {2, 4, 6}) value += round_up(read_field(file, body + size, 2), 8);
    return value;
  }
  fail_check("the header has the attribute", __FILE__, __LINE__);
}

void write_number(const platform::File& file, Index offset, Index number) {
  file.write(offset, reinterpret_cast<const std::byte*>(&number), sizeof number);
}

}  // namespace refocal::hdf5
