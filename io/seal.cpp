#include "io/seal.hpp"

#include <zlib.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"

namespace refocal {
namespace {

// The seal is a PNG text chunk with the CRC-32 of all that comes before it. In a PNG it lies before the closing chunk.
// In an HDF5 file it lies past the end that the file states, where readers do not look.
// PNG asks for that CRC, and the demo of 0.1.0 sealed its files with it, so this is no place for a Digest.

constexpr Index kClosingChunkBytes = 12;

std::string read_bytes(const platform::File& file, Index offset, Index count) {
  std::string bytes(count, '\0');
  file.read(offset, reinterpret_cast<std::byte*>(bytes.data()), count);
  return bytes;
}

uLong add_to_crc(uLong crc, const std::string& bytes) {
  return crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string big_endian(uLong number) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::string seal_chunk(uLong crc) {
  const std::string content = text("Software{}Refocal demo {:08x}", '\0', crc);
  return text("{}tEXt{}{}", big_endian(content.size()), content, big_endian(add_to_crc(0, "tEXt" + content)));
}

std::string seal_for(const platform::File& file, Index bytes) {
  uLong crc = 0;
  for (Index done = 0; done < bytes; done += kMiB)
    crc = add_to_crc(crc, read_bytes(file, done, std::min(kMiB, bytes - done)));
  return seal_chunk(crc);
}

/// Where the file's content ends, and a PNG's closing chunk begins.
Index end_of_content(const platform::File& file) {
  return file.size() - (read_bytes(file, 1, 3) == "PNG" ? kClosingChunkBytes : 0);
}

}  // namespace

void seal(const std::filesystem::path& file) {
  platform::File opened(file, file.string());
  const Index end = end_of_content(opened);
  const std::string tail = seal_for(opened, end) + read_bytes(opened, end, opened.size() - end);
  opened.write(end, reinterpret_cast<const std::byte*>(tail.data()), std::ssize(tail));
  opened.close();
}

bool is_sealed(const std::filesystem::path& file) try {
  const auto opened = platform::File::to_read(file);
  const Index size = std::ssize(seal_chunk(0));
  const Index start = end_of_content(opened) - size;
  if (start < 0) return false;
  const std::string found = read_bytes(opened, start, size);
  // The first test spares reading a large scan.
  return found.find("Refocal demo") != std::string::npos && found == seal_for(opened, start);
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace refocal
