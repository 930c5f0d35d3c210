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
constexpr std::array<FormatNames, 6> kWrittenKinds{{{"HDF5", "h5 hdf5 hdf he5 mat nxs nc nc4"},
                                                    {"PNG", "png"},
                                                    {"JSON", "json"},
                                                    {".npy", "npy"},
                                                    {"TIFF", "tif tiff"},
                                                    {"Zarr", "zarr"}}};

/// Endings by which programs know a format that is not HDF5. Many other formats are HDF5, as .ims and .cxi are, and
/// many endings name none, as .dat and that of out_1.5mm do. So one that is not listed is taken.
constexpr std::string_view kOtherExtensions =
    // Pictures and cameras
    "tf2 tf8 btf gtiff jpg jpeg jp2 j2k jxl gif bmp webp avif heic heif pbm pgm ppm pnm pfm tga exr hdr psd "
    "ico dng cr2 cr3 nef arw ser cine mraw seq dcimg spe sif svg eps ps pdf fig "
    // Arrays and tables
    "npz raw bin img n5 pkl pickle pt pth onnx safetensors parquet feather arrow avro orc rds rdata sav dta "
    "db sqlite asdf fits fit fts root "
    // Microscopy, medicine and diffraction
    "stk czi zvi nd2 lif lsm oib oif oir vsi svs ndpi ics ids dv r3d ptu sdt dm3 dm4 emi mrc mrcs ccp4 rec "
    "nii mgh mgz dcm dicom ima nrrd nhdr mha mhd txm txrm edf bdf cbf mccd "
    // Seismics, radar, sonar and the earth
    "sgy segy seg su sg2 seg2 segd sgd sac mseed miniseed dzt dt1 rd3 rd7 xtf jsf nitf ntf cphd sicd bil bip bsq "
    "grib grb grib2 grb2 bufr h4 hdf4 nc3 cdf shp gpkg kml kmz geojson "
    // Meshes and point clouds
    "stl ply obj glb gltf 3mf dxf msh pcd las laz e57 vtk vti vtu vtp vtr vts xdmf xmf "
    // Signals, sound and video
    "tdms tdm lvm wfm trc isf mf4 abf fif sigmf wav aif aiff flac mp3 m4a ogg avi mp4 m4v mov mkv webm mpg mpeg wmv "
    // Text and programs
    "csv tsv txt log md tex rtf xml htm html yaml yml toml ini jsonl xls xlsx ods odt doc docx ppt pptx "
    "py ipynb m mlx c cpp cu sh "
    // Archives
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
  const bool wants_picture = kind == FileKind::hdf5 && has_extension_of(file, FileKind::png);
  throw InputError(text("cannot write {}: {} is not a format that Refocal offers for it; end the name in .{} for {}{}",
                        file.string(), lower_case(file.extension().string()), split(own, ' ').front(), name,
                        wants_picture ? ", and ask for a picture with --preview" : ""));
}

}  // namespace refocal
