#include "io/formats/tiff/deflate.hpp"

#include <tiff.h>
#include <zlib.h>

#include <algorithm>

#include "engine/core/error.hpp"
#include "io/sources/dense.hpp"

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

/// Each number was stored as its difference from the same sample of the pixel before.
template <class Unsigned>
void sum_along_row(Bytes row, std::size_t samples) {
  const std::span numbers(reinterpret_cast<Unsigned*>(row.data()), row.size() / sizeof(Unsigned));
  for (std::size_t i = samples; i < numbers.size(); ++i) numbers[i] += numbers[i - samples];
}

void undo_differences(Bytes row, Index sample_bytes, std::size_t samples) {
  switch (sample_bytes) {
    case 1: return sum_along_row<std::uint8_t>(row, samples);
    case 2: return sum_along_row<std::uint16_t>(row, samples);
    case 4: return sum_along_row<std::uint32_t>(row, samples);
    default: return sum_along_row<std::uint64_t>(row, samples);
  }
}

}  // namespace

bool can_inflate(const PageFormat& format) {
  const bool is_predicted = format.predictor == PREDICTOR_HORIZONTAL || format.predictor == PREDICTOR_FLOATINGPOINT;
  return (format.compression == COMPRESSION_ADOBE_DEFLATE || format.compression == COMPRESSION_DEFLATE) &&
         !format.is_bit_reversed &&
         (is_predicted ? !format.is_packed() && !format.spec.dtype.complex : format.predictor == PREDICTOR_NONE);
}

std::endian inflate_rows(const PageFormat& format, std::endian file_order, ConstBytes stored, Bytes rows) {
  if (!decompress(Codec::gzip, stored, rows) && (format.is_tiled || !inflate_padded(format, stored, rows)))
    throw InputError("it is damaged: a strip or tile fails its checksum, or has the wrong size");
  if (format.predictor == PREDICTOR_NONE) return file_order;

  const DType dtype = format.spec.dtype;
  const bool is_shuffled = format.predictor == PREDICTOR_FLOATINGPOINT;
  if (!is_shuffled) to_native(file_order, dtype.scalar, rows.data(), std::ssize(rows));
  std::vector<std::byte> shuffled;
  for (Index start = 0; start < std::ssize(rows); start += format.row_bytes()) {
    const Bytes row = rows.subspan(start, format.row_bytes());
    undo_differences(row, is_shuffled ? 1 : dtype.bytes(), format.block[kSamples]);
    if (!is_shuffled) continue;
    // A row of floats has the highest bytes of all its numbers first, then the next, and so on.
    shuffled.assign(row.begin(), row.end());
    unshuffle_bytes(dtype.bytes(), shuffled, row);
  }
  return is_shuffled ? std::endian::big : std::endian::native;
}

}  // namespace refocal::tiff
