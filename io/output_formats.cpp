#include "io/output_formats.hpp"

#include <array>

#include "io/formats/hdf5/output/format.hpp"
#include "io/formats/npy/output.hpp"
#include "io/formats/tiff/output/format.hpp"
#include "io/formats/zarr/output/format.hpp"
#include "io/output/extensions.hpp"

namespace refocal {
namespace {

struct ListedFormat {
  FileKind kind;
  const OutputFormat& (*get)();
};

/// The first also takes the names whose ending says nothing.
constexpr std::array kListedFormats{
    ListedFormat{FileKind::hdf5, hdf5::output_format}, ListedFormat{FileKind::npy, npy_output_format},
    ListedFormat{FileKind::tiff, tiff::output_format}, ListedFormat{FileKind::zarr, zarr::output_format}};

}  // namespace

const OutputFormat& output_format_for(const std::filesystem::path& file) {
  for (const auto& [kind, get] : kListedFormats) {
    if (has_extension_of(file, kind)) return get();
  }
  check_extension(file, kListedFormats.front().kind);
  return kListedFormats.front().get();
}

bool names_a_folder_result(const std::filesystem::path& name) {
  return has_extension_of(name.has_filename() ? name : name.parent_path(), FileKind::zarr);
}

Address parse_output(const std::string& written) {
  Address address = Address::parse(written);
  if (!address.file.has_filename() && names_a_folder_result(address.file)) address.file = address.file.parent_path();
  return address;
}

std::optional<ResultRecord> read_record(const std::filesystem::path& file) {
  for (const ListedFormat& format : kListedFormats) {
    if (std::optional<ResultRecord> record = format.get().read_record(file)) return record;
  }
  return std::nullopt;
}

}  // namespace refocal
