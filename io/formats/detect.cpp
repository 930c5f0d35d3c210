#include "io/formats/detect.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/formats/hdf5/reader.hpp"
#include "io/formats/mat4/mat4.hpp"
#include "io/formats/mat5/mat5.hpp"
#include "io/formats/picture/picture.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/formats/wav/wav.hpp"

namespace refocal {
namespace {

using namespace std::string_view_literals;

constexpr std::array<std::pair<std::string_view, InputFormat>, 8> kSignatures{{{"\x93NUMPY", InputFormat::npy},
                                                                               {"PK\3\4", InputFormat::npz},
                                                                               {"II*\0"sv, InputFormat::tiff},
                                                                               {"MM\0*"sv, InputFormat::tiff},
                                                                               {"II+\0"sv, InputFormat::tiff},
                                                                               {"MM\0+"sv, InputFormat::tiff},
                                                                               {"\x89PNG\r\n", InputFormat::png},
                                                                               {"\xFF\xD8\xFF", InputFormat::jpeg}}};

/// Files that hold no bare numbers, so that --raw is of no use.
constexpr std::array<std::pair<std::string_view, std::string_view>, 13> kForeignSignatures{
    {{"CDF", "netCDF-3, which nccopy -k nc4 converts"},
     {"\x1F\x8B\x08", "compressed by gzip; unpack it first"},
     {"BZh", "compressed by bzip2; unpack it first"},
     {"\xFD\x37zXZ", "compressed by xz; unpack it first"},
     {"\x28\xB5\x2F\xFD", "compressed by zstd; unpack it first"},
     {"7z\xBC\xAF", "a 7z archive; unpack it first"},
     {"PK\5\6", "an empty ZIP archive"},
     {"GIF8", "a GIF picture; save it as PNG or TIFF"},
     {"\0\0\0\x0CjP  "sv, "a JPEG 2000 picture; save it as PNG or TIFF"},
     {"fLaC", "FLAC sound; save it as WAV"},
     {"OggS", "an Ogg stream; save its sound as WAV"},
     {"ID3", "MP3 sound; save it as WAV"},
     {"%PDF", "a PDF document"}}};

std::string why_unreadable(std::string_view head, Index file_bytes) {
  if (head.empty()) return "it is empty";
  for (const auto& [signature, what] : kForeignSignatures) {
    if (head.starts_with(signature)) return text("it is {}", what);
  }
  if (head.starts_with("MATLAB ")) return "it is a MAT file that is truncated or damaged";
  const auto is_text = [](char letter) {
    return (letter >= ' ' && letter <= '~') || "\t\r\n"sv.find(letter) != std::string_view::npos;
  };
  // A long file may have numbers behind a header of text.
  const bool is_all_text =
      std::ssize(head) == file_bytes && head.find('\n') != std::string_view::npos && std::ranges::all_of(head, is_text);
  return text("it is not an HDF5 file, nor MAT, .npy, .npz, TIFF, PNG, BMP, JPEG or WAV{}",
              is_all_text ? ", but text" : "; raw binary needs --raw");
}

std::string read_head(const platform::File& file, Index bytes) {
  std::string head(std::min(file.size(), bytes), '\0');
  file.read(0, reinterpret_cast<std::byte*>(head.data()), std::ssize(head));
  return head;
}

}  // namespace

InputFormat format_of(const Address& address) {
  const auto file = platform::File::to_read(address.file);
  if (is_raw_layout(address.dataset)) return InputFormat::raw;
  const std::string head = read_head(file, kMat5HeaderBytes);
  for (const auto& [signature, format] : kSignatures) {
    if (head.starts_with(signature)) return format;
  }
  if (is_bmp_header(head)) return InputFormat::bmp;
  if (is_wav_header(head)) return InputFormat::wav;
  if (hdf5::is_hdf5(address.file)) return InputFormat::hdf5;
  if (is_mat5_header(head)) return InputFormat::mat5;
  if (is_mat4_header(head)) return InputFormat::mat4;
  throw InputError(
      text("cannot read {}: {}", address.file.string(), why_unreadable(read_head(file, kMiB), file.size())));
}

const char* format_name(InputFormat format) {
  constexpr std::array kNames{"HDF5", "MAT", "MAT", ".npz", ".npy", "TIFF", "PNG", "BMP", "JPEG", "WAV", "raw"};
  return kNames.at(static_cast<std::size_t>(format));
}

}  // namespace refocal
