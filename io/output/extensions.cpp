#include "io/output/extensions.hpp"

#include <algorithm>
#include <array>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal {
namespace {

struct FormatNames {
  const char* name;
  /// With the usual one first.
  std::string_view extensions;
};

/// In the order of FileKind. MAT v7.3, NeXus and netCDF-4 files are HDF5.
constexpr std::array<FormatNames, 3> kWrittenKinds{
    {{"HDF5", "h5 hdf5 hdf he5 mat nxs nc nc4"}, {"PNG", "png"}, {"JSON", "json"}}};

/// An ending that is not listed, such as a run's number, says nothing of the format.
constexpr std::string_view kOtherExtensions =
    "tif tiff tf2 tf8 btf jpg jpeg jp2 jxl gif bmp webp avif heic pbm pgm ppm pnm exr hdr psd dng svg eps ps pdf fig "
    "npy npz raw bin img zarr n5 pkl pickle pt pth safetensors parquet feather arrow rds rdata sav db sqlite "
    "nii mrc mrcs rec dcm dicom nrrd nhdr mha mhd vtk vti vtu fits fit fts sgy segy edf cbf dm3 dm4 czi nd2 lif lsm "
    "grib grb grib2 h4 hdf4 nc3 cdf tdms wav flac mp3 ogg avi mp4 mov mkv webm "
    "csv tsv txt log md xml html yaml yml toml ini xls xlsx ods doc docx py ipynb m mlx c cpp cu sh "
    "zip tar tgz gz bz2 xz zst lz4 7z rar";

bool has_listed_ending(const std::filesystem::path& file, std::string_view list) {
  const std::string ending = lower_case(file.extension().string());
  return ending.size() > 1 && std::ranges::count(split(list, ' '), std::string_view(ending).substr(1)) > 0;
}

}  // namespace

bool has_extension_of(const std::filesystem::path& file, FileKind kind) {
  return has_listed_ending(file, kWrittenKinds.at(static_cast<std::size_t>(kind)).extensions);
}

void check_extension(const std::filesystem::path& file, FileKind kind) {
  const auto is_in = [&](std::string_view list) { return has_listed_ending(file, list); };
  const auto& [name, own] = kWrittenKinds.at(static_cast<std::size_t>(kind));
  const bool is_known = is_in(kOtherExtensions) || std::ranges::any_of(kWrittenKinds, is_in, &FormatNames::extensions);
  if (!is_known || is_in(own)) return;
  throw InputError(text("cannot write {}: it would be {}, and {} is another format's extension; end the name in .{}",
                        file.string(), name, lower_case(file.extension().string()), split(own, ' ').front()));
}

}  // namespace refocal
