#include "io/hdf5/storage.hpp"

#include <array>

#include "engine/core/text.hpp"
#include "io/hdf5/filters.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReadStorage = "read how a dataset is stored";
/// Virtual datasets that refer to each other would otherwise be followed for ever.
constexpr int kDeepestSource = 8;

void check_external_files(hid_t dataset, hid_t creation, hid_t access, std::vector<fs::path>& files) {
  const fs::path prefix =
      read_name([&](char* name, std::size_t size) { return H5Pget_efile_prefix(access, name, size); });
  hsize_t left = H5Dget_storage_size(dataset);
  const int count = check(H5Pget_external_count(creation), kReadStorage);
  for (int index = 0; index < count && left > 0; ++index) {
    std::array<char, 4096> name{};
    off_t offset = 0;
    hsize_t bytes = 0;
    check(H5Pget_external(creation, index, name.size() - 1, name.data(), &offset, &bytes), kReadStorage);
    bytes = std::min(bytes, left);
    left -= bytes;
    const fs::path& file = files.emplace_back(prefix / name.data());
    if (!is_regular_file(file) || file_size(file) < offset + bytes) {
      throw InputError(text("its external file {} is missing or too short", file.string()));
    }
  }
}

/// In a virtual source's name, %% is a percent sign. Nothing if it has %b, which makes it a pattern.
std::optional<std::string> literal_name(std::string name) {
  for (std::size_t sign = name.find('%'); sign != std::string::npos; sign = name.find('%', sign + 1)) {
    if (name.erase(sign, 1)[sign] == 'b') return std::nullopt;
  }
  return name;
}

/// Looks where HDF5 does.
fs::path find_source(const fs::path& name, const fs::path& holder, const fs::path& prefix) {
  if (name == ".") return holder;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  for (const fs::path& path : {name.is_absolute() ? name : fs::path(), prefix.empty() ? prefix : prefix / relative,
                               holder.parent_path() / relative, relative}) {
    if (exists(path)) return path;
  }
  throw InputError(text("its virtual source {} is missing", name.string()));
}

void check_at_depth(hid_t dataset, int depth, std::vector<fs::path>& files) {
  const fs::path holder = file_of(dataset);
  files.push_back(holder);
  const Handle creation(H5Dget_create_plist(dataset), kReadStorage);
  const Handle access(H5Dget_access_plist(dataset), kReadStorage);
  check_filters(creation);
  check_external_files(dataset, creation, access, files);
  if (check(H5Pget_layout(creation), kReadStorage) != H5D_VIRTUAL) return;
  if (depth == kDeepestSource) throw InputError("its virtual sources refer to each other in a circle");

  const fs::path prefix =
      read_name([&](char* name, std::size_t size) { return H5Pget_virtual_prefix(access, name, size); });
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count), kReadStorage);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string file_pattern =
        read_name([&](char* name, std::size_t size) { return H5Pget_virtual_filename(creation, i, name, size); });
    const std::string path_pattern =
        read_name([&](char* name, std::size_t size) { return H5Pget_virtual_dsetname(creation, i, name, size); });
    // A pattern stands for as many sources as exist.
    const std::optional<std::string> file = literal_name(file_pattern);
    const std::optional<std::string> path = literal_name(path_pattern);
    if (!file || !path) continue;
    const Handle source_file = open_file(find_source(*file, holder, prefix));
    check_at_depth(
        Handle(H5Dopen2(source_file, path->c_str(), H5P_DEFAULT), text("open its virtual source {}:{}", *file, *path)),
        depth + 1, files);
  }
}

}  // namespace

std::vector<Region> source_boxes(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset), kReadStorage);
  if (check(H5Pget_layout(creation), kReadStorage) != H5D_VIRTUAL) return {};
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), kReadStorage));
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count), kReadStorage);
  std::vector<Region> boxes(count, whole(shape));
  for (std::size_t i = 0; i < count; ++i) {
    const Handle space(H5Pget_virtual_vspace(creation, i), kReadStorage);
    if (check(H5Sget_select_type(space), kReadStorage) != H5S_SEL_HYPERSLABS) continue;
    std::array<hsize_t, H5S_MAX_RANK> first{};
    std::array<hsize_t, H5S_MAX_RANK> last{};
    check(H5Sget_select_bounds(space, first.data(), last.data()), kReadStorage);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto end = static_cast<Index>(std::min<hsize_t>(last[axis], shape[axis])) + 1;  // It may be unlimited.
      boxes[i][axis] = {static_cast<Index>(first[axis]), end - static_cast<Index>(first[axis])};
    }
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

std::vector<fs::path> check_storage(hid_t dataset) {
  std::vector<fs::path> files;
  check_at_depth(dataset, 0, files);
  return files;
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
