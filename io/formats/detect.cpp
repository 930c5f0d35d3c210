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
#include "io/formats/zarr/store.hpp"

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
constexpr std::array<std::pair<std::string_view, std::string_view>, 20> kForeignSignatures{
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
     {"\x1A\x45\xDF\xA3", "a Matroska or WebM video; save its frames as PNG or TIFF"},
     {"\x04\x22\x4D\x18", "compressed by lz4; unpack it first"},
     {"Rar!\x1A\x07", "a RAR archive; unpack it first"},
     {"SQLite format 3", "an SQLite database"},
     {"PAR1\x15", "a Parquet table"},
     {"Octave-1-", "in Octave's own format; save it with -v7"},
     {"# Created by Octave", "in Octave's own format; save it with -v7"},
     {"%PDF", "a PDF document"}}};

/// Whether it may be a part of a text in UTF-8, or in an older code with letters such as the micro sign.
bool may_be_text(std::string_view part) {
  const auto is_control = [](unsigned char letter) {
    return letter < ' ' && "\t\r\n"sv.find(static_cast<char>(letter)) == std::string_view::npos;
  };
  const auto beyond_ascii = std::ranges::count_if(part, [](unsigned char letter) { return letter > '~'; });
  return std::ranges::none_of(part, is_control) && 4 * beyond_ascii <= std::ssize(part);
}

bool has_known_ending(const std::filesystem::path& file) {
  const std::string ending = lower_case(file.extension().string());
  return std::ranges::count(split(".h5 .hdf5 .nxs .nc .mat .npy .npz .tif .tiff .png .bmp .jpg .jpeg .wav", ' '),
                            ending) > 0;
}

/// `tail` is the file's end, as a long file may have numbers behind a header of text.
std::string why_unreadable(const std::filesystem::path& file, std::string_view head, std::string_view tail) {
  if (head.empty()) return "it is empty";
  for (const auto& [signature, what] : kForeignSignatures) {
    if (head.starts_with(signature)) return text("it is {}", what);
  }
  if (head.starts_with("MATLAB ")) return "it is a MAT file that is truncated or damaged";
  if (head.find("ftyp") == 4) return "it is an MP4 or QuickTime video, or a HEIF picture; save it as PNG or TIFF";
  if (head.starts_with("RIFF") && head.find("WEBP") == 8) return "it is a WebP picture; save it as PNG or TIFF";
  const bool has_lines =
      head.find('\n') != std::string_view::npos || head.starts_with("{\"") || head.starts_with("<?xml");
  std::string advice = "; raw binary needs --raw, or a name such as FILE:raw:uint16:-1,512";
  if (has_lines && may_be_text(head) && may_be_text(tail)) {
    advice = ", but text; load it in MATLAB or Python, and save it as .mat or .npy";
  } else if (has_known_ending(file)) {
    advice = "; it is damaged at its start, or has the wrong extension";
  }
  return text("it is not an HDF5 file, nor MAT, .npy, .npz, TIFF, PNG, BMP, JPEG or WAV{}", advice);
}

std::string read_from(const platform::File& file, Index offset, Index bytes) {
  std::string part(std::min(file.size() - offset, bytes), '\0');
  file.read(offset, reinterpret_cast<std::byte*>(part.data()), std::ssize(part));
  return part;
}

}  // namespace

InputFormat format_of(const Address& address) {
  if (zarr::is_store(address.file) && !is_raw_layout(address.dataset)) return InputFormat::zarr;
  const auto file = platform::File::to_read(address.file);
  if (is_raw_layout(address.dataset)) return InputFormat::raw;
  const std::string head = read_from(file, 0, kMat5HeaderBytes);
  for (const auto& [signature, format] : kSignatures) {
    if (head.starts_with(signature)) return format;
  }
  if (is_bmp_header(head)) return InputFormat::bmp;
  if (is_wav_header(head)) return InputFormat::wav;
  if (hdf5::is_hdf5(address.file)) return InputFormat::hdf5;
  if (is_mat5_header(head)) return InputFormat::mat5;
  if (is_mat4_header(head)) return InputFormat::mat4;
  const std::string tail = read_from(file, std::max<Index>(file.size() - 4 * kKiB, 0), 4 * kKiB);
  throw InputError(
      text("cannot read {}: {}", address.file.string(), why_unreadable(address.file, read_from(file, 0, kMiB), tail)));
}

const char* format_name(InputFormat format) {
  constexpr std::array kNames{"HDF5", "MAT", "MAT", ".npz", ".npy", "TIFF", "PNG", "BMP", "JPEG", "WAV", "raw", "Zarr"};
  return kNames.at(static_cast<std::size_t>(format));
}

}  // namespace refocal
