// Gives libFuzzer's inputs to the readers as files. A reader may refuse one. Any other exception is a finding, as are a
// crash, a hang and a huge allocation.

#include <algorithm>
#include <fstream>
#include <tuple>

#include "engine/core/error.hpp"
#include "engine/platform/file.hpp"
#include "io/common/bitshuffle.hpp"
#include "io/input.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

/// An input that starts with this stands for a folder. Each file in it has this, its name, a line feed and its bytes.
constexpr std::string_view kFileMark = "\n--file ";

/// An input that starts with this is a chunk for the filters that HDF5 files name.
constexpr std::string_view kChunkMark = "\n--chunk ";

class Workplace final : public Interface {
 public:
  ~Workplace() override {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  /// Returns the file or the folder that the input stands for.
  [[nodiscard]] fs::path store(std::string_view input) const {
    fs::path path = folder_ / "input";
    fs::remove_all(path);
    if (!input.starts_with(kFileMark)) write(path, input);
    while (input.starts_with(kFileMark)) {
      input.remove_prefix(kFileMark.size());
      const std::string_view entry = input.substr(0, input.find(kFileMark));
      input.remove_prefix(entry.size());
      const std::string_view name = entry.substr(0, entry.find('\n'));
      if (name.size() < entry.size() && stays_inside(name)) write(path / name, entry.substr(name.size() + 1));
    }
    return path;
  }

 private:
  static bool stays_inside(std::string_view name) {
    return !name.starts_with('/') && name.find("..") == std::string_view::npos;
  }

  /// A name that the file system refuses is left out.
  static void write(const fs::path& file, std::string_view content) {
    std::error_code ignored;
    create_directories(file.parent_path(), ignored);
    std::ofstream(file, std::ios::binary) << content;
  }

  fs::path folder_ = platform::create_private_folder(fs::temp_directory_path(), platform::kTemporaryPrefix);
};

/// Reads the first and the last tile, which for most inputs are the whole array.
void read_both_ends(Source& source) {
  constexpr Index kTileElements = 16 * kKiB;
  const ArraySpec& spec = source.spec();
  if (spec.elements() == 0) return;
  const Shape tile = dense_tile(spec.shape, kTileElements);
  const Index last = element_count(tile_counts(spec.shape, tile)) - 1;
  CallingThread thread;
  for (Index number = 0; number <= last; number += std::max<Index>(last, 1)) {
    const Region region = nth_tile(spec.shape, tile, number);
    std::vector<std::byte> bytes(element_count(shape_of(region)) * spec.dtype.bytes());
    source.read(region, {bytes.data(), region}, thread);
  }
}

template <class Call>
void allow_refusal(const Call& call) try {
  call();
} catch (const InputError&) {
  return;
} catch (const RunError&) {
  return;
}

void read_all(const fs::path& path) {
  constexpr std::size_t kMaxArrays = 4;
  Catalogue all;
  allow_refusal([&] { all = list_arrays({path}); });
  std::vector<std::string> names{""};
  for (const DatasetInfo& found : std::span(all).first(std::min(all.size(), kMaxArrays))) {
    if (found.name != "/data") names.push_back(found.name);
    if (found.spec) continue;
    for (const char* element : {"{2}", "{1}{1}", "(2).x", ".x"}) names.push_back(found.name + element);
  }
  for (const std::string& name : names) allow_refusal([&] { read_both_ends(*open_input({path, name}).source); });
}

/// The first four bytes give the filter, an element's size, the elements in a block, and the elements in all.
void decode_chunk(std::string_view input) {
  constexpr std::size_t kSettings = 4;
  if (input.size() < kSettings) return;
  const auto setting = [&](std::size_t number) -> std::size_t { return static_cast<unsigned char>(input[number]); };
  const ConstBytes stored = as_bytes(std::span(input).subspan(kSettings));
  std::vector<std::byte> decoded(setting(1) * setting(3));
  const auto compression = static_cast<Bitshuffle::Compression>(setting(0) % 3);
  std::ignore = setting(0) < 3 ? decode_bitshuffle({setting(1), setting(2), compression}, stored, decoded)
                               : decode_lz4_blocks(stored, decoded);
}

}  // namespace
}  // namespace refocal

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const refocal::Workplace workplace;
  const std::string_view input(data, size);
  // HDF5 parses its own files, and is not ours to mend.
  if (input.find("\x89HDF") != std::string_view::npos) return -1;
  if (input.starts_with(refocal::kChunkMark)) {
    refocal::decode_chunk(input.substr(refocal::kChunkMark.size()));
  } else {
    refocal::read_all(workplace.store(input));
  }
  return 0;
}
