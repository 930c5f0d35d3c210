#include "io/formats/frames/search.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"
#include "io/formats/frames/names.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal {
namespace {

namespace fs = std::filesystem;

using FileNames = std::vector<std::string>;

bool is_hidden_name(std::string_view name) {
  return name.starts_with('.') || name.ends_with('~') || name.starts_with(platform::kTemporaryPrefix);
}

/// Adds what the patterns, one for each level, match below `folder`. That starts at the listing's base.
void add_matches(FileListing& listing, const fs::path& folder, std::span<const std::string> patterns) {
  const std::string& pattern = patterns.front();
  const fs::path searched = listing.folders.emplace_back(listing.base / folder / ".");
  std::error_code failure;
  for (fs::directory_iterator entry(searched, failure); entry != end(entry); entry.increment(failure)) {
    const std::string name = entry->path().filename().string();
    if ((is_hidden_name(name) && !is_hidden_name(pattern)) || !matches_pattern(pattern, name)) continue;
    std::error_code ignored;  // A link that leads nowhere is named when it is opened.
    const bool is_folder = entry->is_directory(ignored);
    if (patterns.size() > 1 && is_folder) add_matches(listing, folder / name, patterns.subspan(1));
    // A Zarr among a folder's files is more often their result than one of them.
    const bool is_array = !is_folder || (pattern != "*" && zarr::is_store(*entry));
    if (patterns.size() == 1 && is_array) listing.names.push_back((folder / name).generic_string());
  }
  if (failure)
    throw InputError(text("cannot read the folder {}: {}", searched.parent_path().string(), failure.message()));
}

/// Gives the listing its base, and returns the pattern of each level below that.
std::vector<std::string> split_pattern(const fs::path& path, FileListing& listing) {
  std::vector<std::string> patterns;
  listing.base = platform::root_of(path);
  for (const fs::path& level : listing.base.empty() ? path : platform::below_root(path)) {
    std::error_code ignored;
    if (level.empty()) continue;
    if (patterns.empty() && (!is_pattern(level.string()) || exists(listing.base / level, ignored))) {
      listing.base /= level;
    } else {
      patterns.push_back(level.string());
    }
  }
  if (patterns.empty()) patterns.emplace_back("*");
  return patterns;
}

/// The extension, in one spelling. Numbers, as in scan.001, are all one kind.
std::string kind_of_file(const std::string& name) {
  std::string ending = lower_case(fs::path(name).extension().string());
  if (!ending.empty() && parse_integer(ending.substr(1))) return ".#";
  if (ending == ".tiff") return ".tif";
  if (ending == ".jpeg") return ".jpg";
  return ending;
}

bool is_side_kind(std::string_view kind) {
  constexpr std::array<std::string_view, 15> kEndings{".cfg",  ".csv",  ".db",  ".hdr",  ".html",
                                                      ".ini",  ".json", ".log", ".md",   ".pdf",
                                                      ".toml", ".txt",  ".xml", ".yaml", ".yml"};
  return std::ranges::find(kEndings, kind) != kEndings.end();
}

/// The files by their kinds, from the kind with the most, without those that only go with frames.
std::vector<FileNames> sort_into_kinds(const fs::path& base, FileNames names, const IsReadable& is_readable) {
  // One damaged frame must not make side files of all.
  constexpr std::size_t kFilesTried = 8;
  std::map<std::string, FileNames> all;
  for (std::string& name : names) all[kind_of_file(name)].push_back(std::move(name));
  const auto leave_out = [&](const auto& is_minor) {
    if (all.size() > 1 && !std::ranges::all_of(all, is_minor)) std::erase_if(all, is_minor);
  };
  leave_out([](const auto& kind) { return is_side_kind(kind.first); });
  std::map<std::string, bool> is_known;
  std::size_t most_known = 0;
  for (const auto& [kind, files] : all) {
    is_known[kind] =
        all.size() == 1 || std::ranges::any_of(std::span(files).first(std::min(kFilesTried, files.size())),
                                               [&](const std::string& name) { return is_readable(base / name); });
    if (is_known[kind]) most_known = std::max(most_known, files.size());
  }
  // Far more files in an unknown format are the frames, and a picture beside them is only a preview.
  leave_out([&](const auto& kind) { return !is_known[kind.first] && kind.second.size() <= 2 * most_known; });
  std::vector<FileNames> kinds;
  for (auto& kind : all) kinds.push_back(std::move(kind.second));
  std::ranges::stable_sort(kinds, std::greater{}, [](const FileNames& kind) { return kind.size(); });
  return kinds;
}

}  // namespace

FileListing list_matches(const fs::path& path) {
  FileListing listing;
  const std::vector<std::string> patterns = split_pattern(path, listing);
  add_matches(listing, {}, patterns);
  return listing;
}

fs::path folder_above_pattern(const fs::path& path) {
  FileListing listing;
  split_pattern(path, listing);
  return listing.base;
}

bool is_side_file(const std::string& name) { return is_side_kind(kind_of_file(name)); }

bool names_many_files(const fs::path& path) {
  std::error_code ignored;
  const fs::file_status found = status(path, ignored);
  return exists(found) ? is_directory(found) && !zarr::is_store(path) : is_pattern(path.string());
}

FileListing find_frames(const fs::path& path, const IsReadable& is_readable, std::vector<std::string>& warnings) {
  FileListing listing = list_matches(path);
  if (listing.names.empty()) {
    if (const std::string stores = (path / "*.zarr").string();
        is_directory(path) && !list_matches(stores).names.empty())
      throw InputError(text(R"(cannot read {}: it holds only folders; "{}" stacks its Zarrs)", path.string(), stores));
    throw InputError(text("cannot read {}: {}", path.string(),
                          is_directory(path) ? "it is a folder without files" : "no file matches it"));
  }
  std::ranges::sort(listing.names, is_naturally_before);
  std::vector<FileNames> kinds = sort_into_kinds(listing.base, std::move(listing.names), is_readable);
  const auto describe = [](const FileNames& kind) {
    return kind.size() == 1 ? kind.front() : text("{} files like {}", kind.size(), kind.front());
  };
  if (kinds.size() > 1 && 2 * kinds[1].size() > kinds[0].size()) {
    throw InputError(text("{} has {} and {}; choose with a pattern, as in \"{}\"", path.string(), describe(kinds[0]),
                          describe(kinds[1]),
                          (listing.base / "*").string() + fs::path(kinds[0][0]).extension().string()));
  }
  for (const FileNames& other : std::span(kinds).subspan(1))
    warnings.push_back(text("{} is read without {}", path.string(), describe(other)));
  listing.names = std::move(kinds.front());
  return listing;
}

}  // namespace refocal
