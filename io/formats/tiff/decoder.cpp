#include "io/formats/tiff/decoder.hpp"

#include <tiffio.h>

#include <algorithm>
#include <array>

#include "engine/core/error.hpp"

namespace refocal::tiff {
namespace {

int keep_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* pattern, va_list arguments) {
  std::array<char, 256> message{};
  if (kept != nullptr && std::vsnprintf(message.data(), message.size(), pattern, arguments) >= 0)
    *static_cast<std::string*>(kept) = message.data();
  return 1;  // So that libtiff prints nothing.
}

}  // namespace

Decoder::Decoder(const std::filesystem::path& path) : handle_(nullptr, TIFFClose) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
  // It is not mapped, since a mapping counts as memory and ends the process if the file shrinks. Neither the first page
  // nor the lists of blocks are loaded.
  handle_.reset(TIFFOpenExt(path.string().c_str(), "rmhO", options.get()));
  require(handle_ != nullptr);
}

bool Decoder::undoes_predictor(Index compression) {
  constexpr std::array kCodes{COMPRESSION_LZW,      COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,
                              COMPRESSION_PIXARLOG, COMPRESSION_LZMA,          COMPRESSION_ZSTD};
  return std::ranges::count(kCodes, compression) > 0;
}

void Decoder::require(bool succeeded) const {
  if (!succeeded) throw InputError(error_.empty() ? "it is damaged" : "libtiff cannot decode it: " + error_);
}

void Decoder::go_to(Index directory) {
  TIFF* const handle = handle_.get();
  directory_ = 0;
  require(TIFFSetSubDirectory(handle, directory) == 1);
  const auto field = [&](std::uint32_t tag) {
    std::uint16_t value = 0;
    return TIFFGetFieldDefaulted(handle, tag, &value) == 1 ? value : 0;
  };
  if (field(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR)
    require(TIFFSetField(handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) == 1);
  directory_ = directory;
}

void Decoder::decode(Index directory, Index block, Bytes stored, Bytes decoded) {
  if (directory != directory_) go_to(directory);
  TIFF* const handle = handle_.get();
  const bool is_tiled = TIFFIsTiled(handle) != 0;
  // libtiff counts only the strips of a volume's first slice, and the others are decoded as those are.
  const Index count = is_tiled ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
  // Codecs write by libtiff's idea of a row, so it must be ours.
  const Index row_bytes = is_tiled ? TIFFTileRowSize(handle) : TIFFScanlineSize(handle);
  require(count > 0 && row_bytes > 0 && std::ssize(decoded) % row_bytes == 0);
  // Some codecs only warn of a stream that ends early, and what they leave must not be old memory.
  std::ranges::fill(decoded, std::byte{});
  require(TIFFReadFromUserBuffer(handle, static_cast<std::uint32_t>(block % count), stored.data(), std::ssize(stored),
                                 decoded.data(), std::ssize(decoded)) == 1);
}

}  // namespace refocal::tiff
