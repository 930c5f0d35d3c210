#include "io/formats/hdf5/links.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/other_files.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kFollowLink = "follow a link";
/// HDF5 follows no more either.
constexpr std::size_t kMaxLinksInARow = 16;

NamedLink link_at(hid_t start, std::string path) {
  path.erase(path.find_last_not_of('/') + 1);
  const std::size_t name = path.rfind('/') + 1;
  return {std::make_shared<const Handle>(try_open(start, name == 0 ? "." : path.substr(0, name))), path.substr(name)};
}

H5L_info_t info_of(const NamedLink& link) {
  H5L_info_t info{};
  if (H5Lget_info(*link.group, link.name.c_str(), &info, H5P_DEFAULT) < 0) info.type = H5L_TYPE_ERROR;
  return info;
}

/// The link that a soft or external one names. Nothing for a hard one.
std::optional<NamedLink> next_link(const NamedLink& link, hid_t dataset) {
  const H5L_info_t info = info_of(link);
  if (info.type != H5L_TYPE_SOFT && info.type != H5L_TYPE_EXTERNAL) return std::nullopt;
  std::string value(info.u.val_size, '\0');
  check(H5Lget_val(*link.group, link.name.c_str(), value.data(), value.size(), H5P_DEFAULT), kFollowLink);
  if (info.type == H5L_TYPE_SOFT) return link_at(*link.group, value.substr(0, value.find('\0')));

  const char* file = nullptr;
  const char* path = nullptr;
  check(H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &path), kFollowLink);
  const auto link_in = [&](const Handle& root) {
    return identify(root, path) == identify(dataset) ? std::optional(link_at(root, path)) : std::nullopt;
  };
  if (std::optional<NamedLink> in_own_file = link_in(try_open(dataset, "/"))) return in_own_file;
  return link_in(open_file(find_linked_file(file, file_of(*link.group))));
}

bool has_several_hard_links(hid_t object) {
  H5G_stat_t about{};
  check(H5Gget_objinfo(object, ".", true, &about), kFollowLink);
  return about.nlink > 1;
}

}  // namespace

std::optional<ObjectId> identify(hid_t start, const std::string& path) {
  H5G_stat_t about{};
  if (H5Gget_objinfo(start, path.c_str(), true, &about) < 0) return std::nullopt;
  return ObjectId{about.fileno[0], about.fileno[1], about.objno[0], about.objno[1]};
}

Handle try_open(hid_t start, const std::string& path) {
  const hid_t object = H5Oopen(start, path.c_str(), H5P_DEFAULT);
  return object < 0 ? Handle() : Handle(object, {});
}

std::vector<std::string> names_in_group(hid_t group) {
  std::vector<std::string> names;
  const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t*, void* found) -> herr_t {
    static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    return 0;
  };
  check(H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names), "list a group");
  return names;
}

std::string path_below(const std::string& group, const std::string& name) {
  return name.starts_with('/') ? name : text("{}{}{}", group, group.ends_with('/') ? "" : "/", name);
}

std::vector<NamedLink> LinkFinder::links_to(hid_t dataset, hid_t start, const std::string& path) {
  std::vector<NamedLink> links{link_at(start, path)};
  const std::optional<ObjectId> id = identify(dataset);
  if (!id) return links;
  while (links.size() <= kMaxLinksInARow) {
    std::optional<NamedLink> next = next_link(links.back(), dataset);
    if (!next) break;
    links.push_back(std::move(*next));
  }
  const auto is_in_data = [](const NamedLink& link) { return read_string(*link.group, "NX_class") == "NXdata"; };
  const bool has_all = info_of(links.back()).type == H5L_TYPE_HARD && !has_several_hard_links(dataset);
  if (has_all || std::ranges::any_of(links, is_in_data)) return links;
  const Handle root = try_open(dataset, "/");
  for (const std::string& other : hard_links_to(*id, root)) links.push_back(link_at(root, other));
  return links;
}

const std::vector<std::string>& LinkFinder::hard_links_to(const ObjectId& dataset, hid_t root) {
  if (const std::optional<ObjectId> id = identify(root); id && searched_roots_.insert(*id).second) {
    std::vector<std::string> paths;
    const H5L_iterate_t collect = [](hid_t, const char* path, const H5L_info_t* link, void* found) -> herr_t {
      if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(found)->emplace_back(path);
      return 0;
    };
    check(H5Lvisit(root, H5_INDEX_NAME, H5_ITER_INC, collect, &paths), "find its other links");
    for (std::string& path : paths) {
      if (const std::optional<ObjectId> object = identify(root, path)) hard_links_[*object].push_back(std::move(path));
    }
  }
  return hard_links_[dataset];
}

}  // namespace refocal::hdf5
