#pragma once

// The links that lead to a dataset. NeXus describes one by what lies beside its link, and links it into many groups.

#include <array>
#include <map>
#include <optional>
#include <set>

#include "io/formats/hdf5/api.hpp"

namespace refocal::hdf5 {

/// The numbers of an open file and of an object in it.
using ObjectId = std::array<std::uint64_t, 4>;

/// Nothing if there is no such object.
std::optional<ObjectId> identify(hid_t start, const std::string& path = ".");

/// Empty if there is no such object.
Handle try_open(hid_t start, const std::string& path);

/// Of its links, in alphabetical order.
std::vector<std::string> names_in_group(hid_t group);

/// A name that starts with a slash is a path already.
std::string path_below(const std::string& group, const std::string& name);

struct NamedLink {
  /// Empty if there is no such group.
  std::shared_ptr<const Handle> group;
  std::string name;
};

/// It searches a file at most once, however many datasets it is asked about.
class LinkFinder {
 public:
  /// The link that `path` names comes first, and then those that Metadata::aliases is about.
  std::vector<NamedLink> links_to(hid_t dataset, hid_t start, const std::string& path);

 private:
  /// Their paths from the root of the dataset's own file.
  const std::vector<std::string>& hard_links_to(const ObjectId& dataset, hid_t root);

  std::set<ObjectId> searched_roots_;
  std::map<ObjectId, std::vector<std::string>> hard_links_;
};

}  // namespace refocal::hdf5
