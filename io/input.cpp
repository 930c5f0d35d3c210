#include "io/input.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/formats/frames/frames.hpp"
#include "io/formats/frames/search.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/reader.hpp"
#include "io/formats/mat4/mat4.hpp"
#include "io/formats/mat5/mat5.hpp"
#include "io/formats/npy/npy.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/formats/tiff/calibration.hpp"
#include "io/formats/tiff/tiff.hpp"

namespace refocal {
namespace {

enum class Format : std::uint8_t { hdf5, mat4, mat5, npy, tiff, raw };

Format format_of(const Address& address) {
  using namespace std::string_view_literals;
  const auto file = platform::File::to_read(address.file);
  if (is_raw_layout(address.dataset)) return Format::raw;
  std::string head(std::min<Index>(file.size(), kMat5HeaderBytes), '\0');
  file.read(0, reinterpret_cast<std::byte*>(head.data()), std::ssize(head));
  if (head.starts_with("\x93NUMPY")) return Format::npy;
  for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (head.starts_with(magic)) return Format::tiff;
  }
  if (hdf5::is_hdf5(address.file)) return Format::hdf5;
  if (is_mat5_header(head)) return Format::mat5;
  if (is_mat4_header(head)) return Format::mat4;
  if (head.starts_with("CDF"))
    throw InputError(text("cannot read {}: it is netCDF-3, which nccopy -k nc4 converts", address.file.string()));
  throw InputError(
      text("cannot read {}: {}", address.file.string(),
           head.empty() ? "it is empty" : "it is not an HDF5 file, nor MAT, .npy or TIFF; raw binary needs --raw"));
}

Input open_lone_array(Format format, const Address& address) {
  if (format != Format::raw && !address.dataset.empty() && address.dataset != "/" && address.dataset != "/data")
    throw InputError(text("{} holds one array, and has no {}", address.file.string(), address.dataset));
  Input input{.address = format == Format::raw ? address : Address{address.file}};
  try {
    input.source = format == Format::npy    ? open_npy(address.file)
                   : format == Format::tiff ? open_tiff(address.file, input.axes, input.warnings)
                                            : open_raw(address, input.warnings);
    const std::optional<Conversion> calibration =
        format == Format::tiff ? find_tiff_calibration(address.file, *input.source) : std::nullopt;
    input.is_calibrated = calibration.has_value();
    if (calibration) input.source = make_converted_source(std::move(input.source), nullptr, *calibration);
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", address.file.string(), error.what()));
  }
  return input;
}

/// MATLAB writes a struct's field as s.field.
Address with_slashes(Address address, Format format) {
  if (format == Format::mat5 || (format == Format::hdf5 && hdf5::is_mat_file(address.file)))
    std::ranges::replace(address.dataset, '.', '/');
  return address;
}

Input open_one_file(const Address& address) {
  const Format format = format_of(address);
  Input input = format == Format::hdf5   ? hdf5::open_input(with_slashes(address, format))
                : format == Format::mat5 ? open_mat5(with_slashes(address, format))
                : format == Format::mat4 ? open_mat4(address)
                                         : open_lone_array(format, address);
  input.files.insert(input.files.begin(), address.file);
  input.axes.resize(input.source->spec().rank());
  return input;
}

}  // namespace

FileListing list_files(const Address& address, std::vector<std::string>& warnings) {
  const auto is_readable = [&](const std::filesystem::path& file) {
    try {
      format_of({file, address.dataset});
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  return find_frames(address.file, is_readable, warnings);
}

Input open_input(const Address& address) {
  if (!names_many_files(address.file)) return open_one_file(address);
  std::vector<std::string> warnings;
  Input input = open_frames(address, list_files(address, warnings), open_one_file);
  input.warnings.insert(input.warnings.begin(), warnings.begin(), warnings.end());
  return input;
}

Catalogue list_arrays(const Address& address) {
  if (names_many_files(address.file)) {
    const Input input = open_input(address);
    const FrameFiles& frames = *input.frames;
    return {{.name = address.dataset.empty() || is_raw_layout(address.dataset) ? "/data" : address.dataset,
             .spec = input.source->spec(),
             .remark = text("{}, {} to {}", counted(frames.count(), "file"), frames.path(0).filename().string(),
                            frames.path(frames.count() - 1).filename().string())}};
  }
  const Format format = format_of(address);
  if (format != Format::hdf5 && format != Format::mat4 && format != Format::mat5) {
    const char* const name = format == Format::npy ? ".npy" : format == Format::tiff ? "TIFF" : "raw";
    return {{.name = "/data", .spec = open_lone_array(format, address).source->spec(), .remark = name}};
  }
  Address named = with_slashes(address, format);
  const auto list_elements = [&]() -> Catalogue {
    return {{.name = named.dataset, .spec = open_one_file(named).source->spec(), .remark = "in a cell or structs"}};
  };
  if (format == Format::hdf5 && hdf5::names_matlab_elements(named)) return list_elements();
  if (format == Format::hdf5) return hdf5::list_datasets(named.file, named.dataset.empty() ? "/" : named.dataset);
  if (named.dataset.ends_with('/')) named.dataset.pop_back();
  const Catalogue all = format == Format::mat4 ? list_mat4(named.file) : list_mat5(named.file);
  Catalogue below;
  std::ranges::copy_if(all, std::back_inserter(below),
                       [&](const DatasetInfo& found) { return (found.name + '/').starts_with(named.dataset + '/'); });
  // Opening it also says what is wrong with a name that leads nowhere.
  if (!named.dataset.empty() && (below.empty() || (below[0].name == named.dataset && below[0].remark == kMatlabCell)))
    return list_elements();
  return below;
}

}  // namespace refocal
