#include "io/formats/hdf5/eiger.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/metadata.hpp"
#include "io/formats/hdf5/values.hpp"
#include "io/sources/mosaic.hpp"

namespace refocal::hdf5 {
namespace {

constexpr std::string_view kBlockPrefix = "data_";
constexpr std::size_t kBlockDigits = 6;

std::optional<Index> block_number(const std::string& name) {
  if (!name.starts_with(kBlockPrefix) || name.size() != kBlockPrefix.size() + kBlockDigits) return std::nullopt;
  return parse_integer(name.substr(kBlockPrefix.size()));
}

Input open_block(hid_t master, const Address& block) {
  const Handle dataset(H5Dopen2(master, block.dataset.c_str(), H5P_DEFAULT), "open " + block.dataset);
  Input input = open_values(master, dataset, MetadataReader().of(dataset, master, block.dataset), block);
  if (!input.missing.empty()) throw InputError(input.missing.front().cause);
  return input;
}

/// A block as it was when the scan was opened.
struct ScanBlock {
  Address address;
  ArraySpec spec;
  /// Tells its file from one that has since taken the name.
  std::uint64_t file_number = 0;

  [[nodiscard]] std::unique_ptr<Source> reopen(hid_t master) const {
    const auto held = lock();
    Input now = open_block(master, address);
    // One that is being written may have grown.
    if (platform::facts_of(now.files.front()).number != file_number || now.source->spec().dtype != spec.dtype ||
        !std::ranges::equal(now.source->spec().shape, spec.shape, std::greater_equal{}))
      throw InputError(text("{} has changed since it was checked", address.describe()));
    return std::move(now.source);
  }
};

/// Opens the blocks up to the first that is missing, and notes in `scan` what they draw on.
std::vector<ScanBlock> survey_blocks(hid_t master, Input& scan) {
  const std::vector<std::string> names = eiger_blocks(try_open(master, scan.address.dataset));
  std::vector<ScanBlock> blocks;
  try {
    for (const std::string& name : names) {
      if (const Index due = block_number(names.front()).value_or(0) + std::ssize(blocks); block_number(name) != due)
        throw InputError(text("it has no link {}{:0{}}", kBlockPrefix, due, kBlockDigits));
      const Address address{scan.address.file, path_below(scan.address.dataset, name)};
      const Input block = open_block(master, address);
      blocks.push_back({address, block.source->spec(), platform::facts_of(block.files.front()).number});
      std::ranges::copy(block.files, std::back_inserter(scan.files));
      std::ranges::copy(block.growing_files, std::back_inserter(scan.growing_files));
      if (scan.warnings.empty()) scan.warnings = block.warnings;
    }
  } catch (const InputError& error) {
    if (blocks.empty()) throw;
    scan.missing.push_back({std::nullopt, error.what()});
  }
  return blocks;
}

void check_frames_agree(const ScanBlock& first, const ScanBlock& other) {
  const Shape& one = first.spec.shape;
  const Shape& two = other.spec.shape;
  if (one.empty() || one.size() != two.size() || !std::equal(one.begin() + 1, one.end(), two.begin() + 1) ||
      first.spec.dtype != other.spec.dtype) {
    throw InputError(text("{} is {} and {} is {}, so they are not one array", first.address.dataset,
                          first.spec.describe(), other.address.dataset, other.spec.describe()));
  }
}

MosaicTile tile_of_block(std::size_t member, const Shape& shape, Index first_frame) {
  MosaicTile tile{.member = member, .slices = whole_slices(shape)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    tile.axes.push_back(axis);
    tile.place.push_back(Stripes::dense({axis == 0 ? first_frame : 0, shape[axis]}));
  }
  return tile;
}

}  // namespace

std::vector<std::string> eiger_blocks(hid_t object) {
  if (object < 0 || H5Iget_type(object) != H5I_GROUP || read_string(object, "NX_class") != "NXdata") return {};
  std::vector<std::string> names = names_in_group(object);
  const std::string signal = read_string(object, "signal");
  if (std::ranges::count(names, signal.empty() || block_number(signal) ? "data" : signal) > 0) return {};
  std::erase_if(names, [](const std::string& name) { return !block_number(name); });
  return names.size() > 1 ? names : std::vector<std::string>();
}

Input open_eiger_scan(hid_t file, const Address& group) try {
  Input scan{.address = group};
  const std::vector<ScanBlock> blocks = survey_blocks(file, scan);
  Mosaic mosaic{.fill = std::vector<std::byte>(blocks.at(0).spec.dtype.bytes()),
                .open = [blocks, master = std::make_shared<const Handle>(share(file))](std::size_t member) {
                  return blocks[member].reopen(*master);
                }};
  Index frames = 0;
  for (std::size_t member = 0; member < blocks.size(); ++member) {
    check_frames_agree(blocks.front(), blocks[member]);
    const ArraySpec& own = blocks[member].spec;
    if (own.elements() > 0) mosaic.tiles.push_back(tile_of_block(member, own.shape, frames));
    frames += own.shape.front();
  }
  ArraySpec spec = blocks.front().spec;
  spec.shape.front() = frames;
  scan.source = make_mosaic_source(std::move(spec), std::move(mosaic));
  return scan;
} catch (const InputError& error) {
  throw InputError(text("cannot use {}: {}", group.describe(), error.what()));
}

}  // namespace refocal::hdf5
