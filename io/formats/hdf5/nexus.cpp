#include "io/formats/hdf5/nexus.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/eiger.hpp"
#include "io/formats/hdf5/links.hpp"

namespace refocal::hdf5 {
namespace {

Handle try_open_group(hid_t file, const std::string& path) {
  Handle object = try_open(file, path);
  return object >= 0 && H5Iget_type(object) == H5I_GROUP ? std::move(object) : Handle();
}

/// Before 2014, NeXus marked the dataset and not its group.
bool is_marked_as_signal(hid_t dataset) {
  return dataset >= 0 && (read_string(dataset, "signal") == "1" || read_number(dataset, "signal") == 1);
}

/// A short scan of an Eiger detector has only the block data_000001.
bool is_named_as_signal(const std::string& name) {
  constexpr std::string_view kBlock = "data_";
  return name == "data" || (name.starts_with(kBlock) && parse_integer(name.substr(kBlock.size())));
}

std::vector<std::string> signals_in_data(hid_t group) {
  const std::vector<std::string> names = names_in_group(group);
  if (const std::string signal = read_string(group, "signal"); std::ranges::count(names, signal) > 0) return {signal};
  std::vector<std::string> found;
  std::ranges::copy_if(names, std::back_inserter(found),
                       [&](const std::string& name) { return is_marked_as_signal(try_open(group, name)); });
  if (found.empty()) std::ranges::copy_if(names, std::back_inserter(found), is_named_as_signal);
  return found;
}

/// A signal that is linked into several groups counts once.
void collect_signals(hid_t file, const std::string& path, int depth, std::vector<std::string>& signals,
                     std::set<ObjectId>& seen) {
  constexpr int kDeepestData = 3;  // The root, an entry, a subentry, and the data.
  const Handle group = try_open_group(file, path);
  const auto is_new = [&](const std::optional<ObjectId>& id) { return !id || seen.insert(*id).second; };
  if (group < 0 || depth > kDeepestData || !is_new(identify(group))) return;
  const std::string kind = read_string(group, "NX_class");
  if (!eiger_blocks(group).empty()) {
    signals.push_back(path);
  } else if (kind == "NXdata") {
    for (const std::string& name : signals_in_data(group)) {
      if (is_new(identify(group, name))) signals.push_back(path_below(path, name));
    }
  } else if (path == "/" || kind == "NXentry" || kind == "NXsubentry") {
    for (const std::string& name : names_in_group(group))
      collect_signals(file, path_below(path, name), depth + 1, signals, seen);
  }
}

}  // namespace

std::vector<std::string> nexus_signals(hid_t file, std::string group) {
  constexpr int kLongestChain = 8;
  for (int step = 0; step < kLongestChain; ++step) {
    const Handle object = try_open_group(file, group);
    if (object < 0) break;
    if (!eiger_blocks(object).empty()) return {group};
    const std::string signal = read_string(object, "signal");
    if (!signal.empty() && has_attribute(object, "NX_class")) return {path_below(group, signal)};
    const std::string next = read_string(object, "default");
    if (next.empty() || try_open_group(object, next) < 0) break;
    group = path_below(group, next);
  }
  // /data comes before any signal that the file does not call its default.
  if (const Handle data = try_open(file, "/data"); group == "/" && data >= 0 && H5Iget_type(data) == H5I_DATASET)
    return {};
  std::vector<std::string> signals;
  std::set<ObjectId> seen;
  collect_signals(file, group, 0, signals, seen);
  return signals;
}

std::vector<std::string> nexus_axes(hid_t file, const std::string& dataset) {
  const std::string group = dataset.substr(0, dataset.rfind('/') + 1);
  const Handle object = try_open(file, group);
  if (object < 0) return {};
  const Handle signal = try_open(file, dataset);
  const bool is_marked = is_marked_as_signal(signal);
  if (!is_marked && path_below(group, read_string(object, "signal")) != dataset) return {};
  std::vector<std::string> listed = read_strings(object, "axes");
  if (listed.empty() && is_marked) listed = read_strings(signal, "axes");
  if (listed.size() == 1 && !identify(object, listed[0])) {
    // Older files have them all in one string.
    std::string joined = listed[0];
    std::ranges::replace(joined, ':', ',');
    const std::vector<std::string_view> parts = split(joined, ',');
    listed.assign(parts.begin(), parts.end());
  }
  std::vector<std::string> names;
  for (const std::string& name : listed) names.push_back(path_below(group, name));
  return names;
}

}  // namespace refocal::hdf5
