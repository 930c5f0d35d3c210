#include "io/formats/tiff/page_reader.hpp"

#include <tiffio.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"
#include "io/formats/tiff/deflate.hpp"
#include "io/formats/tiff/predictor.hpp"
#include "io/formats/tiff/unpack.hpp"
#include "io/sources/dense.hpp"

namespace refocal::tiff {
namespace {

template <class T>
T as_sample(double value) {
  if constexpr (std::is_floating_point_v<T>) {
    constexpr double kLargest = std::numeric_limits<T>::max();
    return static_cast<T>(std::isfinite(value) ? std::clamp(value, -kLargest, kLargest) : value);
  } else if constexpr (std::is_integral_v<T>) {
    const bool fits = value >= static_cast<double>(std::numeric_limits<T>::min()) &&
                      value < std::ldexp(1, std::numeric_limits<T>::digits);
    return fits ? static_cast<T>(value) : T{};
  } else {
    return {};
  }
}

}  // namespace

void fill_part(double value, DType dtype, const Region& part, const Block& into) {
  const Runs runs(part, into.region, into.region, dtype.bytes());
  visit_scalar(dtype.scalar, [&]<class T>(T) {
    const T sample = as_sample<T>(dtype.complex ? 0 : value);
    for (Index run = 0; run < runs.count(); ++run)
      std::fill_n(reinterpret_cast<T*>(into.data + runs[run].to), runs.run_bytes() / sizeof(T), sample);
  });
}

void PageReader::read(const Page& page, Index shift, const Region& part, const Block& into) {
  const PageFormat& format = *page.format;
  CallingThread thread;
  if (page.start != 0 && format.is_dense())
    return make_dense_source(format.spec, bytes_.file(), page.start + shift, bytes_.order())->read(part, into, thread);

  if (page.directory != directory_) {
    blocks_ = find_blocks(Tags(bytes_, page.directory), format);
    directory_ = page.directory;
  }
  const Region positions = tiles_under(part, format.block);
  for (Index index = 0; index < element_count(shape_of(positions)); ++index) {
    const Shape position = nth_position(positions, index);
    const Index number = format.block_number(position);
    Region box = tile_at(position, format.block);
    const Region common = intersect(box, part);
    if (blocks_[number].size == 0) {
      fill_part(blank_, format.spec.dtype, common, into);
      continue;
    }
    if (!format.is_tiled)
      box[kRows] = format.is_compressed() ? intersect(box, whole(format.spec.shape))[kRows] : common[kRows];
    const Buffer samples = read_block(page, shift, number, box);
    host_copy(Runs(common, box, into.region, format.spec.dtype.bytes()), samples.data(), into.data, thread);
  }
}

std::endian PageReader::decompress_block(const Page& page, Index number, Bytes rows) {
  const PageFormat& format = *page.format;
  const Buffer stored = allocate_bytes(blocks_[number].size);
  bytes_.file()->read(blocks_[number].begin, stored.data(), stored.bytes());
  if (can_inflate(format)) {
    inflate_rows(format, bytes_of(stored), rows);
    return undo_predictor(format, bytes_.order(), rows);
  }
  if (!decoder_) decoder_.emplace(path_);
  decoder_->decode(page.directory, number, bytes_of(stored), rows);
  if (format.predictor == PREDICTOR_NONE || Decoder::undoes_predictor(format.compression)) return std::endian::native;
  if (!has_plain_predictor(format))
    throw InputError(text("its predictor, number {}, does not go with its compression", format.predictor));
  // libtiff has swapped the bytes, and a second swap puts them back.
  to_native(bytes_.order(), format.spec.dtype.scalar, rows.data(), std::ssize(rows));
  return undo_predictor(format, bytes_.order(), rows);
}

Buffer PageReader::read_block(const Page& page, Index shift, Index number, const Region& box) {
  const PageFormat& format = *page.format;
  Buffer rows = allocate_bytes(box[kDepth].size * box[kRows].size * format.row_bytes());
  std::endian order = bytes_.order();
  if (format.is_compressed()) {
    order = decompress_block(page, number, bytes_of(rows));
  } else {
    const Index skipped = box[kRows].begin % format.block[kRows] * format.row_bytes();
    bytes_.file()->read(blocks_[number].begin + shift + skipped, rows.data(), rows.bytes());
    if (format.is_bit_reversed) TIFFReverseBits(rows.as<std::uint8_t>(), rows.bytes());
  }
  if (!format.is_packed()) {
    to_native(order, format.spec.dtype.scalar, rows.data(), rows.bytes());
    return rows;
  }
  Buffer samples = allocate_bytes(ArraySpec{shape_of(box), format.spec.dtype}.bytes());
  unpack_rows(format, order, bytes_of(rows), samples.data());
  return samples;
}

}  // namespace refocal::tiff
