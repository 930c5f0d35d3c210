#include "io/common/catalogue.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/conventions/matlab_class.hpp"

namespace refocal {
namespace {

constexpr std::size_t kMaxNamesShown = 8;

std::string list_briefly(const std::vector<DatasetInfo>& datasets) {
  std::vector<std::string> names;
  for (const DatasetInfo& dataset : datasets) {
    if (names.size() == kMaxNamesShown) return text("{} and {} more", join(names), datasets.size() - names.size());
    names.push_back(text("{} ({})", dataset.name, dataset.spec ? dataset.spec->describe() : dataset.remark));
  }
  return names.empty() ? "no dataset" : join(names);
}

/// Unless none would be left.
void leave_aside(std::vector<DatasetInfo>& arrays, bool (*is_minor)(const DatasetInfo&)) {
  if (!std::ranges::all_of(arrays, is_minor)) std::erase_if(arrays, is_minor);
}

/// Or none at all.
bool is_single_value(const DatasetInfo& info) { return info.spec && info.spec->elements() <= 1; }

Index count_long_axes(const Shape& shape) {
  return std::ranges::count_if(shape, [](Index extent) { return extent > 1; });
}

/// Whether `other` may be the file's data, and `array` only what describes it. A table of settings is smaller than the
/// image beside it, and has fewer axes.
bool may_outrank(const DatasetInfo& other, const ArraySpec& array) {
  if (!other.unreadable) return false;
  const auto& [shape, bytes] = *other.unreadable;
  return bytes >= static_cast<double>(array.bytes()) ||
         count_long_axes(shape) >= std::clamp<Index>(count_long_axes(array.shape), 1, 2);
}

}  // namespace

std::string obvious_dataset(const std::filesystem::path& file, const Catalogue& all) {
  // One that cannot be opened might be meant.
  std::vector<DatasetInfo> arrays;
  std::ranges::copy_if(all, std::back_inserter(arrays),
                       [](const DatasetInfo& info) { return info.spec || info.is_broken; });
  // A cell is opened only when it is wanted, so it counts where there is nothing else.
  const auto is_cell = [](const DatasetInfo& info) { return info.remark == kMatlabCell && info.unreadable; };
  if (std::ranges::count_if(all, is_cell) == 1 && std::ranges::all_of(arrays, is_single_value) &&
      std::ranges::none_of(arrays, [](const DatasetInfo& info) { return info.name == "/data"; }))
    return std::ranges::find_if(all, is_cell)->name;
  const auto holder = std::ranges::find_if(
      all, [](const DatasetInfo& info) { return info.remark == kMatlabCell || info.remark == kMatlabStructs; });
  if (arrays.empty() && holder != all.end()) {
    throw InputError(text("name what is meant in {0}, as in {0}:{1}{2}; it holds {3}", file.string(),
                          holder->name.substr(1), holder->remark == kMatlabCell ? "" : ".FIELD", list_briefly(all)));
  }
  if (arrays.empty())
    throw InputError(text("{} has no numeric dataset; it holds {}", file.string(), list_briefly(all)));
  const auto is_data = [](const DatasetInfo& info) { return info.name == "/data" && !info.accompanies_result; };
  if (std::ranges::count_if(all, is_data) == 1) return "/data";
  // In this order, since a result may be a single value, while another tool's scale may be its file's only array.
  leave_aside(arrays, [](const DatasetInfo& info) { return info.accompanies_result; });
  leave_aside(arrays, is_single_value);
  leave_aside(arrays, [](const DatasetInfo& info) { return info.is_scale; });
  if (arrays.size() == 1) {
    const DatasetInfo& only = arrays.front();
    const auto rival = std::ranges::find_if(
        all, [&](const DatasetInfo& other) { return only.spec && may_outrank(other, *only.spec); });
    if (rival == all.end()) return only.name;
    throw InputError(
        text("the data of {0} may be {1}, which holds {2}{5}; if {3} is meant, "
             "name it as {0}:{4}",
             file.string(), rival->name, rival->remark, list_briefly(arrays), only.name,
             rival->remark == kMatlabCell || rival->remark == kMatlabStructs ? " and must be named"
                                                                             : " and cannot be read"));
  }
  throw InputError(text("{0} holds several arrays: {2}; name the one that you want, as in {0}:{1}", file.string(),
                        arrays.front().name, list_briefly(arrays)));
}

void refuse_dataset(const Address& address, const Catalogue& all) {
  for (const DatasetInfo& found : all) {
    if (found.spec || !(address.dataset + '/').starts_with(found.name + '/')) continue;
    const std::string name = Address{address.file, found.name}.describe();
    if (found.is_broken) throw InputError(text("{} {}", name, found.remark));
    throw InputError(text("cannot use {}: it holds {}, not an array of numbers", name, found.remark));
  }
  Catalogue inside;
  std::ranges::copy_if(all, std::back_inserter(inside),
                       [&](const DatasetInfo& found) { return found.name.starts_with(address.dataset + '/'); });
  if (!inside.empty())
    throw InputError(text("{} is a group or a struct; it holds {}", address.describe(), list_briefly(inside)));
  throw InputError(
      text("{} has no dataset {}; it holds {}", address.file.string(), address.dataset, list_briefly(all)));
}

}  // namespace refocal
