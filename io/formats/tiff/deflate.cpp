#include "io/formats/tiff/deflate.hpp"

#include <tiff.h>
#include <zlib.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "io/formats/tiff/predictor.hpp"

namespace refocal::tiff {
namespace {

/// Some programs fill a page's last strip up to the height of the others, or to one that the page never has.
bool inflate_padded(const PageFormat& format, ConstBytes stored, Bytes rows) {
  const Buffer padded = allocate_bytes(format.block_bytes(0) + kMiB);
  auto size = static_cast<uLongf>(padded.bytes());
  if (uncompress(padded.as<Bytef>(), &size, reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK ||
      size < rows.size())
    return false;
  std::copy_n(padded.data(), rows.size(), rows.data());
  return true;
}

}  // namespace

bool can_inflate(const PageFormat& format) {
  return (format.compression == COMPRESSION_ADOBE_DEFLATE || format.compression == COMPRESSION_DEFLATE) &&
         !format.is_bit_reversed && has_plain_predictor(format);
}

void inflate_rows(const PageFormat& format, ConstBytes stored, Bytes rows) {
  if (!decompress(Codec::gzip, stored, rows) && (format.is_tiled || !inflate_padded(format, stored, rows)))
    throw InputError("it is damaged: a strip or tile fails its checksum, or has the wrong size");
}

}  // namespace refocal::tiff
