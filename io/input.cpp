#include "io/input.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"
#include "io/formats/detect.hpp"
#include "io/formats/frames/frames.hpp"
#include "io/formats/frames/names.hpp"
#include "io/formats/frames/search.hpp"
#include "io/formats/hdf5/listing.hpp"
#include "io/formats/hdf5/reader.hpp"
#include "io/formats/mat4/mat4.hpp"
#include "io/formats/mat5/mat5.hpp"
#include "io/formats/npy/npy.hpp"
#include "io/formats/npy/npz.hpp"
#include "io/formats/picture/picture.hpp"
#include "io/formats/raw/raw.hpp"
#include "io/formats/tiff/tiff.hpp"
#include "io/formats/wav/wav.hpp"
#include "io/formats/zarr/reader.hpp"
#include "io/output/record_trailer.hpp"
#include "io/output_formats.hpp"

namespace refocal {
namespace {

std::unique_ptr<Source> open_stored_array(InputFormat format, const Address& address, Input& input) {
  switch (format) {
    case InputFormat::npy: return open_npy(address.file);
    case InputFormat::png: return open_picture(address.file, open_png, input.axes);
    case InputFormat::bmp: return open_picture(address.file, open_bmp, input.axes);
    case InputFormat::jpeg: return open_picture(address.file, open_jpeg, input.axes);
    case InputFormat::wav: return open_wav(address.file, input.axes);
    default: return open_raw(address, input.warnings);
  }
}

Input open_lone_array(InputFormat format, const Address& address) {
  if (format != InputFormat::raw && !address.dataset.empty() && address.dataset != "/" && address.dataset != "/data")
    throw InputError(text("{} holds one array, and has no {}", address.file.string(), address.dataset));
  Input input{.address = format == InputFormat::raw ? address : Address{address.file}};
  try {
    input.source = open_stored_array(format, address, input);
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", address.file.string(), error.what()));
  }
  return input;
}

/// MATLAB writes a struct's field as s.field.
Address with_slashes(Address address, InputFormat format) {
  if (format == InputFormat::mat5 || (format == InputFormat::hdf5 && hdf5::is_mat_file(address.file)))
    std::ranges::replace(address.dataset, '.', '/');
  return address;
}

Input open_in_format(InputFormat format, const Address& address, bool is_frame) {
  switch (format) {
    case InputFormat::hdf5: return hdf5::open_input(with_slashes(address, format));
    case InputFormat::mat5: return open_mat5(with_slashes(address, format));
    case InputFormat::mat4: return open_mat4(address);
    case InputFormat::npz: return open_npz(address);
    case InputFormat::zarr: return zarr::open_input(address);
    case InputFormat::tiff: return tiff::open_input(address, is_frame);
    default: return open_lone_array(format, address);
  }
}

/// The record that ends a result in a format of one array. The values can be read even if it cannot.
std::optional<Record> find_record(InputFormat format, const Address& address, std::vector<std::string>& warnings) try {
  return format == InputFormat::npy || format == InputFormat::tiff ? read_trailer(address.file) : std::nullopt;
} catch (const InputError& error) {
  warnings.push_back(text("{} is read without its coordinates: {}", address.file.string(), error.what()));
  return std::nullopt;
}

Input open_with_record(InputFormat format, const Address& address, bool is_frame = false) {
  std::vector<std::string> warnings;
  std::optional<Record> record = find_record(format, address, warnings);
  if (std::optional<Input> recorded = record ? open_recorded(*record, address) : std::nullopt)
    return std::move(*recorded);
  Input input = open_in_format(format, address, is_frame);
  if (record && record->shape == input.source->spec().shape) input.axes = std::move(record->axes);
  std::ranges::move(warnings, std::back_inserter(input.warnings));
  return input;
}

/// The array of a format that holds one, and what a result's record has beside it.
Catalogue list_lone_array(InputFormat format, const Address& address) {
  std::vector<std::string> warnings;
  Catalogue all = list_recorded(find_record(format, address, warnings).value_or(Record{}));
  if (const auto named = std::ranges::find(all, address.dataset, &DatasetInfo::name); named != all.end())
    return {*named};
  if (!address.dataset.empty() && address.dataset != "/") all.clear();
  const Catalogue own = format == InputFormat::tiff
                            ? tiff::list_series(address)
                            : Catalogue{{.name = "/data",
                                         .spec = open_with_record(format, address).source->spec(),
                                         .remark = format_name(format)}};
  all.insert(all.begin(), own.begin(), own.end());
  return all;
}

Input open_what_exists(const Address& address, bool is_frame = false) {
  const InputFormat format = format_of(address);
  Input input = open_with_record(format, address, is_frame);
  // A Zarr's folder changes with any array that is added to it, and its reader has named the files that matter.
  if (format != InputFormat::zarr) input.files.insert(input.files.begin(), address.file);
  input.axes.resize(input.source->spec().rank());
  return input;
}

Input open_one_file(const Address& address, bool is_frame = false) {
  Input input = open_what_exists(address, is_frame);
  refuse_missing(input);
  return input;
}

/// Whether the file records that it was made from a folder or a pattern of this name.
bool is_result_of(const std::filesystem::path& file, const std::filesystem::path& frames) try {
  const std::string input = read_record(file).value_or(ResultRecord{}).input;
  const std::string name = frames.filename().string();
  return !name.empty() && (input == name || input.starts_with(name + ':') || input.starts_with(name + '['));
} catch (const InputError&) {
  return false;
}

/// A result that was written beside its frames is none of them, or else its run could not be repeated.
void leave_out_results(const std::filesystem::path& frames, FileListing& listing, std::vector<std::string>& warnings) {
  constexpr std::size_t kMaxResults = 64;  // More than these are frames of another series, and slow to look into.
  const std::vector<std::string> odd = find_odd_names(listing.names);
  if (odd.empty() || odd.size() > kMaxResults) return;
  // Where the frames are such results too, all came from other folders, by the same pattern.
  if (is_result_of(listing.base / *std::ranges::mismatch(listing.names, odd).in1, frames)) return;
  for (const std::string& name : odd) {
    if (!is_result_of(listing.base / name, frames)) continue;
    std::erase(listing.names, name);
    warnings.push_back(text("{} is read without {}, which is a result of it", frames.string(), name));
  }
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
  FileListing listing = find_frames(address.file, is_readable, warnings);
  leave_out_results(address.file, listing, warnings);
  return listing;
}

Input open_frame_file(const Address& address) { return open_one_file(address, true); }

Input open_input(const Address& address) {
  if (!names_many_files(address.file)) return open_one_file(address);
  std::vector<std::string> warnings;
  Input input = open_frames(address, list_files(address, warnings), open_frame_file);
  input.warnings.insert(input.warnings.begin(), warnings.begin(), warnings.end());
  return input;
}

Input open_incomplete_input(const Address& address) {
  return names_many_files(address.file) ? open_input(address) : open_what_exists(address);
}

void refuse_missing(const Input& input, const std::vector<Slice>& slices) {
  if (const std::optional<std::string> cause = find_missing(input.missing, slices))
    throw InputError(text("cannot use {}: {}", input.address.describe(), *cause));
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
  const InputFormat format = format_of(address);
  if (format == InputFormat::zarr) return zarr::list_arrays(address);
  if (format != InputFormat::hdf5 && format != InputFormat::mat4 && format != InputFormat::mat5 &&
      format != InputFormat::npz) {
    return list_lone_array(format, address);
  }
  Address named = with_slashes(address, format);
  const auto list_elements = [&]() -> Catalogue {
    return {{.name = named.dataset, .spec = open_one_file(named).source->spec(), .remark = "in a cell or structs"}};
  };
  if (format == InputFormat::hdf5 && hdf5::names_matlab_elements(named)) return list_elements();
  if (format == InputFormat::hdf5) return hdf5::list_datasets(named.file, named.dataset.empty() ? "/" : named.dataset);
  if (named.dataset.ends_with('/')) named.dataset.pop_back();
  const Catalogue all = format == InputFormat::mat4  ? list_mat4(named.file)
                        : format == InputFormat::npz ? list_npz(named.file)
                                                     : list_mat5(named.file);
  Catalogue below;
  std::ranges::copy_if(all, std::back_inserter(below),
                       [&](const DatasetInfo& found) { return (found.name + '/').starts_with(named.dataset + '/'); });
  // Opening it also says what is wrong with a name that leads nowhere.
  if (!named.dataset.empty() && (below.empty() || (below[0].name == named.dataset && below[0].remark == kMatlabCell)))
    return list_elements();
  return below;
}

}  // namespace refocal
