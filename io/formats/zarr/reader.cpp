#include "io/formats/zarr/reader.hpp"

#include <algorithm>
#include <set>

#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "io/formats/zarr/array_metadata.hpp"
#include "io/formats/zarr/axes.hpp"
#include "io/formats/zarr/conventions.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

/// What an array that is a whole store is called, as is the array of any format without names.
constexpr const char* kLoneName = "/data";

/// The dataset without a final slash. It is empty for the store itself.
std::string path_in_store(const Address& address) {
  std::string path = address.dataset;
  while (path.ends_with('/')) path.pop_back();
  if (!path.empty() && (!path.starts_with('/') || !stays_inside(path.substr(1))))
    throw InputError(text("{} has no dataset {}, as that is no name inside it", address.file.string(), path));
  return path;
}

fs::path folder_of(const fs::path& store, const std::string& path) {
  return path.empty() ? store : store / path.substr(1);
}

/// Says which array or group an InputError is about.
template <class Work>
auto about(const Address& address, const Work& work) try {
  return work();
} catch (const InputError& error) {
  throw InputError(text("cannot use {}: {}", address.describe(), error.what()));
}

Node open_node(const fs::path& store, const std::string& path) {
  return about({store, path}, [&] { return Node(folder_of(store, path)); });
}

DatasetInfo inspect_array(const Node& array, const std::string& path) {
  DatasetInfo info{.name = path.empty() ? kLoneName : path, .remark = other_content(array)};
  if (!info.remark.empty()) {
    if (info.remark == "records") info.unreadable = Footprint{};
    return info;
  }
  ChunkStore store = describe_chunks(array);
  const Shape& chunk = store.sharding ? store.sharding->inner.shape : store.chunk;
  store.codecs.insert(store.codecs.begin(), chunk.empty() ? "one chunk" : "chunks of " + format_shape(chunk));
  info.remark = join(store.codecs);
  info.spec = open_values(array)->spec();
  info.is_scale = array.dimension_names() == std::vector{array.folder.filename().string()};
  info.written_by_refocal = array.attributes.contains(kOwnAttribute);
  return info;
}

class Lister {
 public:
  /// What lies below the node and cannot be opened is listed as broken.
  void add(const Node& node, const std::string& path) {
    constexpr Index kMaxDepth = 64;
    if (node.is_array) return found_.push_back(inspect_array(node, path));
    // Links may lead in a circle.
    std::error_code ignored;
    if (!groups_.insert(platform::real_path(node.folder, ignored)).second) return;
    if (std::ranges::count(path, '/') > kMaxDepth)
      throw InputError(text("it lies more than {} groups deep", kMaxDepth));
    const std::vector<std::string> levels = node.levels();
    const std::size_t first = found_.size();
    for (const std::string& child : node.children()) {
      const std::string name = text("{}/{}", path, child);
      try {
        add(Node(node.folder / child), name);
      } catch (const InputError& error) {
        found_.push_back({.name = name, .remark = text("cannot be read: {}", error.what()), .is_broken = true});
      }
    }
    // Coarser levels and labels go with an image.
    if (levels.empty()) return;
    for (DatasetInfo& info : std::span(found_).subspan(first))
      info.accompanies_result |= info.name != text("{}/{}", path, levels.front());
    if (!stays_inside(levels.front())) add(Node(node.folder / levels.front()), path.empty() ? "/" : path);
  }

  [[nodiscard]] Catalogue take() { return std::move(found_); }

 private:
  Catalogue found_;
  std::set<fs::path> groups_;
};

Catalogue list_below(const fs::path& store, const Node& node, const std::string& path) {
  Lister lister;
  about({store, path}, [&] { lister.add(node, path); });
  return lister.take();
}

/// Opens what `path` names, or says what the store has instead.
Node find_node(const fs::path& store, std::string& path) {
  if (path.empty() || has_metadata(folder_of(store, path))) return open_node(store, path);
  Node root = open_node(store, {});
  // A result's values also go by the names that they would have in HDF5.
  const Json& own = member(root.attributes, kOwnAttribute);
  const bool is_alias =
      path == kLoneName ? root.is_array || own.contains("values") : member(own, "name") == path.substr(1);
  if (!is_alias) refuse_dataset({store, path}, list_below(store, root, {}));
  path.clear();
  return root;
}

/// All of an array's files, by which a change to it is known. Of a huge one, only its metadata is watched.
FileListing list_array_files(const Node& array) {
  constexpr Index kMaxWatchedChunks = Index{1} << 18;
  FileListing listing{.base = array.folder, .folders = {array.folder}, .may_vanish_unnoticed = true};
  const ChunkStore store = describe_chunks(array);
  if (element_count(tile_counts(store.spec.shape, store.chunk)) > kMaxWatchedChunks) return listing;
  std::error_code ignored;  // What cannot be listed is reported when it is read.
  for (fs::recursive_directory_iterator entry(array.folder, ignored); entry != end(entry); entry.increment(ignored)) {
    if (entry->path().filename().string().starts_with('.')) continue;
    if (entry->is_directory(ignored)) listing.folders.push_back(*entry);
    if (entry->is_regular_file(ignored))
      listing.names.push_back(entry->path().lexically_relative(array.folder).generic_string());
  }
  std::ranges::sort(listing.names);
  return listing;
}

/// Refocal writes every chunk of a result, so one that is missing may have been lost in copying.
void warn_of_lost_chunks(const Node& array, Input& input) {
  if (!array.attributes.contains(kOwnAttribute) || input.frames->count() == 0) return;
  const ChunkStore store = describe_chunks(array);
  const Index chunks = element_count(tile_counts(store.spec.shape, store.chunk));
  if (const Index present = input.frames->count() - 1; present < chunks) {
    input.warnings.push_back(text("{} lacks {} of the {} that Refocal wrote; what is missing is read as 0",
                                  input.address.describe(), chunks - present, counted(chunks, "chunk")));
  }
}

std::optional<StreamState> stream_state_of(const Node& array) {
  const Json& state = member(member(array.attributes, kOwnAttribute), "stream");
  const auto count = [&](std::string_view key) {
    return member(state, key).is_number_integer() ? member(state, key).get<Index>() : 0;
  };
  if (!state.is_object()) return std::nullopt;
  return StreamState{count("frames_taken"), count("frames_dropped"), member(state, "closed") == true};
}

Input open_array(const Address& address, const Node& array, const fs::path& image = {}) {
  Input input{.source = open_values(array), .address = address};
  std::vector<fs::path> described_by{array.folder};
  input.axes = read_axes(array, image, input.source->spec().shape, described_by);
  for (const fs::path& folder : described_by) {
    for (const char* name : {kMetadataName, ".zarray", ".zattrs"}) {
      if (std::error_code ignored; exists(folder / name, ignored)) input.files.push_back(folder / name);
    }
  }
  if (const std::optional<StreamState> state = stream_state_of(array); state && !state->is_closed) {
    input.growing_files = input.files;
    input.warnings.push_back(still_being_written(address.file));
    return input;
  }
  input.frames = std::make_shared<const FrameFiles>(list_array_files(array));
  warn_of_lost_chunks(array, input);
  return input;
}

}  // namespace

Input open_input(const Address& address) {
  const fs::path& store = address.file;
  std::string path = path_in_store(address);
  Node node = find_node(store, path);
  if (!node.is_array) {
    const std::vector<std::string> levels = about({store, path}, [&] { return node.levels(); });
    // No dataset's name leads outside the store, so such a level goes by the name of its image.
    if (!levels.empty() && !stays_inside(levels.front())) {
      return about({store, path}, [&] {
        const Node level(node.folder / levels.front());
        if (!level.is_array) throw InputError(text("its level {} is no array", levels.front()));
        return open_array({store, path}, level, node.folder);
      });
    }
    path = levels.empty() ? obvious_dataset(store, list_below(store, node, path)) : text("{}/{}", path, levels.front());
    node = find_node(store, path);
    if (!node.is_array) refuse_dataset({store, path}, list_below(store, node, path));
  }
  return about({store, path}, [&] { return open_array({store, path}, node); });
}

std::optional<StreamState> read_stream_state(const Address& address) {
  return stream_state_of(open_node(address.file, path_in_store(address)));
}

Catalogue list_arrays(const Address& address) {
  std::string path = path_in_store(address);
  const Node node = find_node(address.file, path);
  return list_below(address.file, node, path);
}

}  // namespace refocal::zarr
