#include "io/formats/hdf5/storage.hpp"

#include <algorithm>
#include <array>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/filters.hpp"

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

/// In a virtual source's name, %b is the number of a block, and %% a percent sign.
std::string name_for_block(std::string name, Index block) {
  for (std::size_t sign = name.find('%'); sign != std::string::npos; sign = name.find('%', sign + 1)) {
    name.replace(sign, 2, name[sign + 1] == 'b' ? std::to_string(block) : "%");
  }
  return name;
}

/// Of a selection that repeats without end, how many blocks begin inside the dataset.
Index blocks_inside(hid_t selection, const Shape& shape) {
  std::array<hsize_t, H5S_MAX_RANK> start{};
  std::array<hsize_t, H5S_MAX_RANK> stride{};
  std::array<hsize_t, H5S_MAX_RANK> count{};
  check(H5Sget_regular_hyperslab(selection, start.data(), stride.data(), count.data(), nullptr), kReadStorage);
  const std::size_t axis = std::ranges::find(count, H5S_UNLIMITED) - count.begin();
  if (axis >= shape.size()) return 1;
  return std::max<Index>(ceil_div(shape[axis] - static_cast<Index>(start[axis]), static_cast<Index>(stride[axis])), 0);
}

/// HDF5 would give zeros for the rest, or whatever follows in the file.
bool is_large_enough(hid_t source, hid_t taken, hid_t filled) {
  const Shape shape = shape_of_space(Handle(H5Dget_space(source), kReadStorage));
  if (check(H5Sget_select_type(taken), kReadStorage) == H5S_SEL_ALL)
    return element_count(shape) >= H5Sget_select_npoints(filled);
  if (H5Sget_simple_extent_ndims(taken) != std::ssize(shape)) return false;
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  if (H5Sget_select_bounds(taken, first.data(), last.data()) < 0) return true;  // It takes nothing.
  const auto holds = [](Index extent, hsize_t index) {
    return index == H5S_UNLIMITED || index < static_cast<hsize_t>(extent);
  };
  return std::equal(shape.begin(), shape.end(), last.begin(), holds);
}

/// Looks where HDF5 does. Empty if it is not there.
fs::path find_source(const fs::path& name, const fs::path& holder, const fs::path& prefix) {
  if (name == ".") return holder;
  const fs::path relative = name.is_absolute() ? name.filename() : name;
  for (const fs::path& path : {name.is_absolute() ? name : fs::path(), prefix.empty() ? prefix : prefix / relative,
                               holder.parent_path() / relative, relative}) {
    if (exists(path)) return path;
  }
  return {};
}

void check_at_depth(hid_t dataset, int depth, std::vector<fs::path>& files) {
  const fs::path holder = file_of(dataset);
  files.push_back(holder);
  lock_file_of(dataset);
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
    const Handle taken(H5Pget_virtual_srcspace(creation, i), kReadStorage);
    const Handle filled(H5Pget_virtual_vspace(creation, i), kReadStorage);
    const bool is_series =
        name_for_block(file_pattern + path_pattern, 0) != name_for_block(file_pattern + path_pattern, 1);
    const Index blocks =
        is_series ? blocks_inside(filled, shape_of_space(Handle(H5Dget_space(dataset), kReadStorage))) : 1;
    const auto file_of_block = [&](Index block) {
      return find_source(name_for_block(file_pattern, block), holder, prefix);
    };
    // HDF5 ends a series at its first gap.
    const bool has_gap = is_series && file_of_block(blocks).empty() && !file_of_block(blocks + 1).empty();
    for (Index block = 0; block < blocks + (has_gap ? 1 : 0); ++block) {
      const std::string file = name_for_block(file_pattern, block);
      const std::string path = name_for_block(path_pattern, block);
      if (file_of_block(block).empty()) throw InputError(text("its virtual source {} is missing", file));
      const Handle source(H5Dopen2(open_file(file_of_block(block)), path.c_str(), H5P_DEFAULT),
                          text("open its virtual source {}:{}", file, path));
      if (!is_large_enough(source, taken, filled))
        throw InputError(text("its virtual source {}:{} is smaller than what is taken from it", file, path));
      check_at_depth(source, depth + 1, files);
    }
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
