#include "io/formats/tiff/predictor.hpp"

#include <tiff.h>

#include "io/sources/dense.hpp"

namespace refocal::tiff {
namespace {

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

bool has_plain_predictor(const PageFormat& format) {
  const bool is_known = format.predictor == PREDICTOR_HORIZONTAL || format.predictor == PREDICTOR_FLOATINGPOINT;
  return is_known ? !format.is_packed() && !format.spec.dtype.complex : format.predictor == PREDICTOR_NONE;
}

std::endian undo_predictor(const PageFormat& format, std::endian file_order, Bytes rows) {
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
