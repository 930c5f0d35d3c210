#include "io/formats/zarr/output/replacing.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "io/formats/zarr/output/growing.hpp"
#include "io/formats/zarr/output/layout.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_foreign(const fs::path& store, const fs::path& path) {
  throw InputError(text("it holds /{}, which Refocal did not write", path.lexically_relative(store).generic_string()));
}

/// The first attribute that we would not have given the node. It is empty if there is none.
std::string find_foreign_attribute(const Node& node) {
  const std::string role = text_in(member(member(node.attributes, kOwnAttribute), "role"));
  std::vector<std::string_view> own{kOwnAttribute};
  if (role == "output") own.emplace_back("ome");
  if (role == "axis" || role == "reading") own.emplace_back("units");
  if (role == "axis") own.insert(own.end(), {"calendar", "standard_name", "long_name", "axis", "positive"});
  for (const auto& attribute : node.attributes.items()) {
    if (std::ranges::count(own, attribute.key()) == 0) return attribute.key();
  }
  for (const auto& attribute : member(node.attributes, "ome").items()) {
    if (attribute.key() != "version" && attribute.key() != "multiscales") return "ome." + attribute.key();
  }
  return {};
}

/// File managers leave these in any folder that they have shown, and so does a stream that is killed.
bool is_litter(const fs::path& name) {
  return name == ".DS_Store" || name == "Thumbs.db" || name.string().starts_with(kPendingPrefix);
}

void check_chunk_files(const fs::path& store, const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    if (platform::is_link(entry) || !(parse_integer(name.string()) || is_litter(name))) refuse_foreign(store, entry);
  }
}

void check_node(const fs::path& store, const fs::path& folder) {
  const Node node(folder);
  if (!node.attributes.contains(kOwnAttribute)) refuse_foreign(store, folder);
  if (folder != store && member(node.attributes, kOwnAttribute).contains("run"))
    throw InputError(text("it holds another result, /{}", folder.lexically_relative(store).generic_string()));
  if (const std::string added = find_foreign_attribute(node); !added.empty()) {
    throw InputError(text("{} has the attribute {}, which Refocal did not write",
                          folder == store ? "it" : '/' + folder.lexically_relative(store).generic_string(), added));
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path name = entry.path().filename();
    if (name == kMetadataName || is_litter(name)) continue;
    if (platform::is_link(entry) || !(node.is_array ? name == "c" : has_metadata(entry))) refuse_foreign(store, entry);
    if (entry.is_directory()) node.is_array ? check_chunk_files(store, entry) : check_node(store, entry);
  }
}

}  // namespace

void refuse_to_lose_others(const fs::path& store) try {
  if (!has_metadata(store) || read_store_record(store).outputs.empty()) throw InputError("Refocal did not write it");
  check_node(store, store);
} catch (const fs::filesystem_error& error) {
  throw InputError(text("{} cannot be listed: {}", error.path1().string(), error.code().message()));
}

}  // namespace refocal::zarr
