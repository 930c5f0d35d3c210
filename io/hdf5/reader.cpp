#include "io/hdf5/reader.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/hdf5/dataset_source.hpp"
#include "io/hdf5/listing.hpp"
#include "io/hdf5/scales.hpp"
#include "io/hdf5/storage.hpp"
#include "io/hdf5/types.hpp"

namespace refocal::hdf5 {
namespace {

constexpr std::size_t kMostNamesShown = 8;

std::string list_briefly(const std::vector<DatasetInfo>& datasets) {
  std::vector<std::string> names;
  for (const DatasetInfo& dataset : datasets) {
    if (names.size() == kMostNamesShown) return text("{} and {} more", join(names), datasets.size() - names.size());
    names.push_back(text("{} ({})", dataset.name, dataset.spec ? dataset.spec->describe() : dataset.remark));
  }
  return names.empty() ? "no dataset" : join(names);
}

/// Unless none would be left.
void leave_aside(std::vector<DatasetInfo>& arrays, bool (*is_minor)(const DatasetInfo&)) {
  if (!std::ranges::all_of(arrays, is_minor)) std::erase_if(arrays, is_minor);
}

/// /data, or else the only numeric dataset that is not a minor one. One that cannot be opened might be meant.
std::string obvious_dataset(const std::filesystem::path& file) {
  const std::vector<DatasetInfo> all = list_datasets(file);
  std::vector<DatasetInfo> arrays;
  std::ranges::copy_if(all, std::back_inserter(arrays),
                       [](const DatasetInfo& info) { return info.spec || info.is_broken; });
  if (arrays.empty())
    throw InputError(text("{} has no numeric dataset; it holds {}", file.string(), list_briefly(all)));
  if (std::ranges::count(all, "/data", &DatasetInfo::name) == 1) return "/data";
  // In this order, since a result may be a single value, while another tool's scale may be its file's only array.
  leave_aside(arrays, [](const DatasetInfo& info) { return info.accompanies_result; });
  leave_aside(arrays, [](const DatasetInfo& info) { return info.spec && info.spec->elements() == 1; });
  leave_aside(arrays, [](const DatasetInfo& info) { return info.is_scale; });
  if (arrays.size() == 1) return arrays.front().name;
  throw InputError(text("name one of the arrays in {0}, as in {0}:{1}; it holds {2}", file.string(),
                        arrays.front().name, list_briefly(arrays)));
}

Address with_dataset(const Address& address) {
  return {address.file, address.dataset.empty() ? obvious_dataset(address.file) : address.dataset};
}

Handle open_dataset(hid_t file, const Address& address) {
  const hid_t dataset = H5Dopen2(file, address.dataset.c_str(), cached_access());
  if (dataset >= 0) return {dataset, {}};
  const std::vector<DatasetInfo> all = list_datasets(address.file);
  const auto broken = std::ranges::find(all, address.dataset, &DatasetInfo::name);
  if (broken != all.end()) throw InputError(text("{} {}", address.describe(), broken->remark));
  throw InputError(
      text("{} has no dataset {}; it holds {}", address.file.string(), address.dataset, list_briefly(all)));
}

}  // namespace

std::unique_ptr<Source> open_source(const Address& address, std::vector<std::filesystem::path>* files) {
  const auto held = lock();
  const Address named = with_dataset(address);
  Handle file = open_file(named.file);
  Handle dataset = open_dataset(file, named);
  try {
    const Handle type(H5Dget_type(dataset), "read its type");
    std::optional<Element> element = read_as_number(type);
    if (!element) throw InputError(text("it holds {}, not numbers", describe_other(type)));
    const std::vector<std::filesystem::path> stores = check_storage(dataset);
    if (files != nullptr) {
      files->push_back(named.file);
      files->insert(files->end(), stores.begin(), stores.end());
    }
    const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), "read its shape"));
    element_count(shape);
    return make_dataset_source(shape, std::move(*element), std::move(file), std::move(dataset), named);
  } catch (const InputError& error) {
    throw InputError(text("cannot use {}: {}", named.describe(), error.what()));
  }
}

std::vector<Axis> read_axes(const Address& address) {
  const auto held = lock();
  const Address named = with_dataset(address);
  const Handle file = open_file(named.file);
  return read_scales(open_dataset(file, named));
}

}  // namespace refocal::hdf5
