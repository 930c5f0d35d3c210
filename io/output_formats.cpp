#include "io/output_formats.hpp"

#include <array>

#include "io/formats/hdf5/output/format.hpp"
#include "io/formats/npy/output.hpp"
#include "io/formats/tiff/output/format.hpp"
#include "io/output/extensions.hpp"

namespace refocal {
namespace {

struct ListedFormat {
  FileKind kind;
  const OutputFormat& (*get)();
};

/// The first also takes the names whose ending says nothing.
constexpr std::array kListedFormats{ListedFormat{FileKind::hdf5, hdf5::output_format},
                                    ListedFormat{FileKind::npy, npy_output_format},
                                    ListedFormat{FileKind::tiff, tiff::output_format}};

}  // namespace

const OutputFormat& output_format_for(const std::filesystem::path& file) {
  for (const auto& [kind, get] : kListedFormats) {
    if (has_extension_of(file, kind)) return get();
  }
  check_extension(file, kListedFormats.front().kind);
  return kListedFormats.front().get();
}

std::optional<ResultRecord> read_record(const std::filesystem::path& file) {
  for (const ListedFormat& format : kListedFormats) {
    if (std::optional<ResultRecord> record = format.get().read_record(file)) return record;
  }
  return std::nullopt;
}

}  // namespace refocal
