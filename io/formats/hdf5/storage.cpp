#include "io/formats/hdf5/storage.hpp"

#include <algorithm>
#include <array>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/selections.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kReadStorage = "read how a dataset is stored";

}  // namespace

std::vector<Region> source_boxes(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset), kReadStorage);
  if (check(H5Pget_layout(creation), kReadStorage) != H5D_VIRTUAL) return {};
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), kReadStorage));
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count), kReadStorage);
  std::vector<Region> boxes(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Stripes& stripes : bounds_of(Handle(H5Pget_virtual_vspace(creation, i), kReadStorage), shape))
      boxes[i].push_back(stripes.bounds());
  }
  return boxes;
}

Shape chunk_shape(hid_t creation) {
  if (check(H5Pget_layout(creation), kReadStorage) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = check(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()), kReadStorage);
  return {chunk.begin(), chunk.begin() + rank};
}

std::string describe_storage(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset), kReadStorage);
  const H5D_layout_t layout = check(H5Pget_layout(creation), kReadStorage);
  if (layout == H5D_VIRTUAL) return "virtual";
  if (layout != H5D_CHUNKED)
    return check(H5Pget_external_count(creation), kReadStorage) > 0 ? "external" : "contiguous";
  std::vector<std::string> parts{"chunks of " + format_shape(chunk_shape(creation))};
  for (const Filter& filter : filters_of(creation)) parts.push_back(filter.name);
  return join(parts);
}

std::string library_version() {
  const auto held = lock();
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  check(H5get_libversion(&major, &minor, &release), "ask HDF5 its version");
  return text("{}.{}.{}", major, minor, release);
}

}  // namespace refocal::hdf5
