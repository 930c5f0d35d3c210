#include "io/formats/hdf5/truncation.hpp"

#include <algorithm>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/storage.hpp"

namespace refocal::hdf5 {
namespace {

constexpr const char* kFindChunks = "find its chunks in a file that may be cut short";

/// Where some values lie in their file.
struct StoredRun {
  Index address = 0;
  Index bytes = 0;
};

/// Where the addresses of chunks count from.
Index base_of_chunks([[maybe_unused]] hid_t dataset) {
  hsize_t user_block = 0;
#if !H5_VERSION_GE(1, 14, 0)
  const Handle file(H5Iget_file_id(dataset), kFindChunks);
  check(H5Pget_userblock(Handle(H5Fget_create_plist(file), kFindChunks), &user_block), kFindChunks);
#endif
  return static_cast<Index>(user_block);
}

/// How many of its bytes the file has now. Its writer may be adding more.
Index bytes_present(const std::filesystem::path& file, StoredRun run) {
  if (run.address < 0 || run.bytes <= 0) throw InputError("it is damaged: its values have no valid place");
  return std::clamp<Index>(static_cast<Index>(file_size(file)) - run.address, 0, run.bytes);
}

[[noreturn]] void refuse_as_cut_short(const std::filesystem::path& file) {
  throw InputError(text("{} is cut short: some of its values lie past its end", file.string()));
}

/// HDF5 1.10 gives wrong corners for the chunks of a dataset that grows along another axis than its first. The file of
/// such a one is taken to end in its last chunk.
Region box_of_chunk(hid_t space, const Shape& chunk, const std::vector<hsize_t>& corner) {
  std::vector<hsize_t> extents(chunk.size());
  std::vector<hsize_t> limits(chunk.size());
  if (check(H5Sget_simple_extent_ndims(space), kFindChunks) != std::ssize(chunk))
    throw InputError("it is damaged: its chunks have another number of axes than it has");
  check(H5Sget_simple_extent_dims(space, extents.data(), limits.data()), kFindChunks);
  const bool is_corner_right = limits.front() == H5S_UNLIMITED || std::ranges::count(limits, H5S_UNLIMITED) != 1;
  Shape position;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    position.push_back(static_cast<Index>(is_corner_right ? corner[axis] : extents[axis] - 1) / chunk[axis]);
  return tile_at(position, chunk);
}

/// Of an uncompressed chunk that fills `box`, and of which only the first `present` of `bytes` are there.
std::optional<Hyperslab> rest_of_chunk(const Region& box, const Shape& shape, Index present, Index bytes) {
  Region rest = intersect(box, whole(shape));
  if (is_empty(rest)) return std::nullopt;
  const Index elements = present / std::max<Index>(bytes / element_count(shape_of(box)), 1);
  // A chunk may reach beyond the dataset, and nothing is written there.
  Region last = rest;
  for (Interval& interval : last) interval = {interval.end() - 1, 1};
  if (offset_in(last, box) < elements) return std::nullopt;
  const Index rows = elements / element_count(shape_of(box), 1, box.size());
  rest.front() = {rest.front().begin + rows, rest.front().size - rows};
  Hyperslab place;
  for (const Interval interval : rest) place.push_back(Stripes::dense(interval));
  return place;
}

std::optional<MissingPart> check_last_chunks(hid_t dataset, hid_t creation) {
  // HDF5 goes through the index from its start to find any chunk. So of many, only the last are checked, which such a
  // writer has added last.
  constexpr hsize_t kMaxSteps = 1 << 18;
  const std::filesystem::path file = file_of(dataset);
  const Handle space(H5Dget_space(dataset), kFindChunks);
  const Shape chunk = chunk_shape(creation);
  const Index base = base_of_chunks(dataset);
  hsize_t count = 0;
  check(H5Dget_num_chunks(dataset, space, &count), kFindChunks);
  std::optional<MissingPart> missing;
  for (hsize_t number = count, steps = 0; number > 0 && steps < kMaxSteps; steps += number--) {
    std::vector<hsize_t> corner(chunk.size());
    haddr_t address = 0;
    hsize_t bytes = 0;
    check(H5Dget_chunk_info(dataset, space, number - 1, corner.data(), nullptr, &address, &bytes), kFindChunks);
    const StoredRun run{static_cast<Index>(address + base), static_cast<Index>(bytes)};
    const Index present = bytes_present(file, run);
    if (present == run.bytes) continue;
    if (present == 0 || !filters_of(creation).empty()) refuse_as_cut_short(file);
    const Region box = box_of_chunk(space, chunk, corner);
    if (std::optional<Hyperslab> rest = rest_of_chunk(box, shape_of_space(space), present, run.bytes))
      missing = {rest, text("{} ends within a chunk, so it is cut short, or its writer is not done", file.string())};
  }
  return missing;
}

}  // namespace

std::optional<MissingPart> check_for_truncation(hid_t dataset, hid_t creation) {
  // A stream's result states its size, and HDF5 has checked that.
  if (has_attribute(Handle(H5Iget_file_id(dataset), kFindChunks), kClosedAttribute)) return std::nullopt;
  const H5D_layout_t layout = check(H5Pget_layout(creation), kFindChunks);
  if (layout == H5D_CHUNKED) return check_last_chunks(dataset, creation);
  if (layout != H5D_CONTIGUOUS || check(H5Pget_external_count(creation), kFindChunks) > 0) return std::nullopt;
  const StoredRun run{static_cast<Index>(H5Dget_offset(dataset)), static_cast<Index>(H5Dget_storage_size(dataset))};
  if (run.bytes > 0 && bytes_present(file_of(dataset), run) < run.bytes) refuse_as_cut_short(file_of(dataset));
  return std::nullopt;
}

}  // namespace refocal::hdf5
