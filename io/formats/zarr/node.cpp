#include "io/formats/zarr/node.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "io/common/confinement.hpp"
#include "io/formats/zarr/store.hpp"

namespace refocal::zarr {

namespace fs = std::filesystem;

Node::Node(fs::path place) : folder(std::move(place)), metadata(read_json(folder / kMetadataName)) {
  is_format_2 = metadata.is_null();
  if (is_format_2) {
    metadata = read_json(folder / ".zarray");
    is_array = !metadata.is_null();
    if (!is_array) metadata = read_json(folder / ".zgroup");
    if (metadata.is_null()) throw InputError("it has no zarr.json, .zarray or .zgroup, and so is no complete Zarr");
    attributes = read_json(folder / ".zattrs");
  }
  if (member(metadata, "zarr_format") != (is_format_2 ? 2 : 3)) refuse_member(metadata, "zarr_format");
  if (is_format_2) return;
  is_array = member(metadata, "node_type") == "array";
  if (!is_array && member(metadata, "node_type") != "group") refuse_member(metadata, "node_type");
  attributes = std::move(metadata["attributes"]);
}

std::vector<std::string> Node::children() const {
  std::vector<std::string> names;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); entry != end(entry); entry.increment(failure)) {
    if (has_metadata(*entry)) names.push_back(entry->path().filename().string());
  }
  if (failure) throw InputError(text("its folder cannot be listed: {}", failure.message()));
  std::ranges::sort(names);
  return names;
}

const Json& Node::multiscale() const {
  // OME-Zarr 0.5 moved its attributes into one.
  const Json& images = member(attributes.contains("ome") ? member(attributes, "ome") : attributes, "multiscales");
  return images.is_array() && !images.empty() ? images.front() : member(images, {});
}

std::vector<std::string> Node::levels() const {
  std::vector<std::string> paths;
  for (const Json& level : member(multiscale(), "datasets")) paths.push_back(text_in(member(level, "path")));
  const Json& values = member(member(attributes, kOwnAttribute), "values");
  if (paths.empty() && !values.is_null()) paths.push_back(text_in(values));
  for (std::string& path : paths) {
    if (path.empty() || path.find('\0') != std::string::npos)
      throw InputError(text("its metadata names the array {}, which is no path", excerpt(path)));
    path = (fs::path(path) / "").lexically_normal().parent_path().generic_string();
    if (stays_inside(path)) continue;
    check_confined(folder / path, folder / (is_format_2 ? ".zattrs" : kMetadataName), "its array");
    path = platform::relative_path(folder / path, folder).string();
  }
  return paths;
}

std::vector<std::string> Node::dimension_names() const {
  const Json& list = is_format_2 ? member(attributes, "_ARRAY_DIMENSIONS") : member(metadata, "dimension_names");
  std::vector<std::string> names;
  if (!list.is_array() || list.size() != member(metadata, "shape").size()) return names;
  for (const Json& name : list) names.push_back(text_in(name));
  return names;
}

}  // namespace refocal::zarr
