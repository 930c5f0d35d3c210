#include "io/formats/tiff/reader.hpp"

#include <array>

#include "engine/core/buffer.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/host_copy.hpp"

namespace refocal {
namespace {

int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* pattern, va_list arguments) {
  std::array<char, 256> message{};
  if (kept != nullptr && std::vsnprintf(message.data(), message.size(), pattern, arguments) >= 0)
    *static_cast<std::string*>(kept) = message.data();
  return 1;  // So that libtiff prints nothing.
}

DType tiff_type(Index format, Index bits) {
  using enum Scalar;
  const bool complex = format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP;
  std::vector<Scalar> choices{uint8, uint16, uint32, uint64};
  if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT) choices = {int8, int16, int32, int64};
  if (format == SAMPLEFORMAT_IEEEFP || format == SAMPLEFORMAT_COMPLEXIEEEFP) choices = {float16, float32, float64};
  for (const Scalar scalar : choices) {
    if (8 * DType{scalar, complex}.bytes() == bits) return {scalar, complex};
  }
  throw InputError(text("its samples are packed into {} each; save them with 8, 16, 32 or 64", counted(bits, "bit")));
}

}  // namespace

TiffReader::TiffReader(const std::filesystem::path& path) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
  // Not mapped, since a mapping counts as memory and ends the process if the file shrinks.
  tiff_.reset(TIFFOpenExt(path.string().c_str(), "rm", options.get()));
  require(tiff_ != nullptr);
}

void TiffReader::require(bool succeeded) const {
  if (!succeeded) throw InputError(error_.empty() ? "it is damaged" : "libtiff says: " + error_);
}

template <class T>
Index TiffReader::field(std::uint32_t tag) const {
  T value = 0;
  return TIFFGetFieldDefaulted(tiff_.get(), tag, &value) == 1 ? value : 0;
}

void TiffReader::go_to(Index place) { require(place == page() || TIFFSetSubDirectory(tiff_.get(), place) == 1); }

bool TiffReader::next_page() {
  if (TIFFLastDirectory(tiff_.get()) != 0) return false;
  require(TIFFReadDirectory(tiff_.get()) == 1);
  return true;
}

bool TiffReader::is_thumbnail() const {
  return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

bool TiffReader::is_mask() const { return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_MASK) != 0; }

ArraySpec TiffReader::spec() const {
  if (field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
    throw InputError("its colours are stored as YCbCr; save it as RGB or grey");
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw InputError("its pages are volumes; save it with a page a slice");
  return {{field<std::uint32_t>(TIFFTAG_IMAGELENGTH), field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
           field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)},
          tiff_type(field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT), field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE))};
}

Shape TiffReader::block_shape() const {
  Shape block = spec().shape;
  if (field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) block[2] = 1;
  if (TIFFIsTiled(tiff_.get()) != 0) {
    block = {field<std::uint32_t>(TIFFTAG_TILELENGTH), field<std::uint32_t>(TIFFTAG_TILEWIDTH), block[2]};
  } else {
    block[0] = std::min(block[0], field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP));
  }
  require(element_count(block) > 0);
  return block;
}

std::optional<Index> TiffReader::plain_offset() const {
  TIFF* const tiff = tiff_.get();
  const auto [shape, dtype] = spec();
  const Shape block = block_shape();
  if (field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      field<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB || TIFFIsTiled(tiff) != 0)
    return std::nullopt;
  const auto start = static_cast<Index>(TIFFGetStrileOffset(tiff, 0));
  const Index row_bytes = shape[1] * block[2] * dtype.bytes();
  const Index per_plane = ceil_div(shape[0], block[0]);
  for (Index number = 1; number < per_plane * (shape[2] / block[2]); ++number) {
    const Index row = number / per_plane * shape[0] + number % per_plane * block[0];
    if (static_cast<Index>(TIFFGetStrileOffset(tiff, number)) - start != row * row_bytes) return std::nullopt;
  }
  return start;
}

void TiffReader::read(const Region& part, const Block& into) {
  TIFF* const tiff = tiff_.get();
  const auto [shape, dtype] = spec();
  const Shape block = block_shape();
  const Buffer decoded = allocate_bytes(ArraySpec{block, dtype}.bytes());
  const Region blocks = tiles_under(part, block);
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  CallingThread thread;
  for (Index index = 0; index < element_count(shape_of(blocks)); ++index) {
    const Region box = tile_at(nth_position(blocks, index), block);
    const auto y = static_cast<std::uint32_t>(box[0].begin);
    const auto sample = static_cast<std::uint16_t>(box[2].begin);
    const std::uint32_t number =
        is_tiled ? TIFFComputeTile(tiff, box[1].begin, y, 0, sample) : TIFFComputeStrip(tiff, y, sample);
    const Index bytes = is_tiled ? decoded.bytes() : decoded.bytes() / block[0] * std::min(block[0], shape[0] - y);
    require(TIFFGetStrileByteCount(tiff, number) > 0 &&
            (is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, decoded.data(), bytes) == bytes);
    host_copy(Runs(intersect(box, part), box, into.region, dtype.bytes()), decoded.data(), into.data, thread);
  }
}

}  // namespace refocal
