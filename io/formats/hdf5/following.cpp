#include "io/formats/hdf5/following.hpp"

#include <algorithm>
#include <array>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/paths.hpp"
#include "io/formats/hdf5/attributes.hpp"
#include "io/formats/hdf5/dataset_source.hpp"
#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/nexus.hpp"
#include "io/formats/hdf5/scales.hpp"
#include "io/formats/hdf5/storage.hpp"

namespace refocal::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSurveying = "find the frames of a dataset";

std::optional<fs::path> followed_place;

fs::path normal_place(const fs::path& path) {
  return platform::normal_path(platform::absolute_path(path.empty() ? "." : path) / "").parent_path();
}

/// The first of these frames that lacks a chunk, or else their end.
Index end_of_chunks(hid_t dataset, const Shape& shape, const Shape& chunk, Interval frames) {
  if (frames.size <= 0) return frames.end();
  Region wanted = whole(shape);
  wanted.front() = frames;
  const Region chunks = tiles_under(wanted, chunk);
  for (Index number = 0, count = element_count(shape_of(chunks)); number < count; ++number) {
    const Shape corner = nth_position(tile_at(nth_position(chunks, number), chunk), 0);
    hsize_t bytes = 0;
    if (H5Dget_chunk_storage_size(dataset, std::vector<hsize_t>(corner.begin(), corner.end()).data(), &bytes) < 0 ||
        bytes == 0)
      return std::max(corner.front(), frames.begin);
  }
  return frames.end();
}

void survey_chunks(hid_t dataset, hid_t creation, Index known, Survey& found) {
  constexpr Index kMaxChunksAtOnce = 16384;
  const Handle space(H5Dget_space(dataset), kSurveying);
  const Shape shape = shape_of_space(space);
  const Shape chunk = chunk_shape(creation);
  const Index tiles = element_count(tile_counts(shape, chunk), 1, shape.size());
  const Index until = std::min(found.stored, known + ceil_div(kMaxChunksAtOnce, tiles) * chunk.front());
  const Index stored = end_of_chunks(dataset, shape, chunk, {known, until - known});
  found.is_partial = stored == until && until < found.stored;
  found.stored = stored;
  found.is_filled_in_tiles = tiles > 1 && chunk.front() > 1;

  std::array<hsize_t, H5S_MAX_RANK> limits{};
  check(H5Sget_simple_extent_dims(space, nullptr, limits.data()), kSurveying);
  H5D_alloc_time_t allocation{};
  check(H5Pget_alloc_time(creation, &allocation), kSurveying);
  if (allocation == H5D_ALLOC_TIME_EARLY) return;
  found.proof =
      chunk.front() == 1 && limits.front() == H5S_UNLIMITED ? Survey::Proof::likely : Survey::Proof::if_growing;
}

}  // namespace

Following::Following(const fs::path& place) {
  const auto held = lock();
  REFOCAL_CHECK(!followed_place);
  followed_place = normal_place(place);
}

Following::~Following() {
  const auto held = lock();
  followed_place.reset();
}

bool Following::covers(const fs::path& file) {
  if (!followed_place) return false;
  const fs::path place = normal_place(file);
  std::error_code ignored;
  return std::mismatch(followed_place->begin(), followed_place->end(), place.begin(), place.end()).first ==
             followed_place->end() ||
         equivalent(place, *followed_place, ignored);
}

bool has_writer(const fs::path& file) { return writer_of(file) != FileWriter::none; }

Survey survey(const Address& address, Index known) {
  const auto held = lock();
  const Handle file = open_file(address.file);
  // This is read first, so that it never speaks of a later state than the shape does.
  const std::optional<double> closed = read_number(file, kClosedAttribute);
  const Handle dataset(H5Dopen2(file, address.dataset.c_str(), H5P_DEFAULT), "read " + address.describe());
  // HDF5 keeps what it knew of the dataset for as long as a further input holds the file open.
  check(H5Drefresh(dataset), kSurveying);
  const std::optional<Element> element = read_as_number(Handle(H5Dget_type(dataset), kSurveying));
  if (!element) throw InputError(text("{} holds no numbers", address.describe()));
  const Backing backing = find_backing(dataset);
  Survey found{make_dataset_source(file, dataset, *element, backing, address)};
  if (element->shape.empty()) found.fill = fill_value_of(dataset, *element);
  found.stored = found.values->spec().shape.at(0);
  if (closed) {
    found.proof = Survey::Proof::certain;
    found.is_closed = *closed != 0;
    return found;
  }
  for (const MissingPart& part : backing.missing) {
    if (part.place) found.stored = std::min(found.stored, part.place->front().first);
  }
  const Handle creation(H5Dget_create_plist(dataset), kSurveying);
  const H5D_layout_t layout = check(H5Pget_layout(creation), kSurveying);
  if (layout == H5D_CHUNKED) survey_chunks(dataset, creation, known, found);
  if (layout == H5D_CONTIGUOUS && H5Dget_storage_size(dataset) == 0) found.stored = 0;
  return found;
}

Axis first_axis_so_far(const Address& address) {
  const auto held = lock();
  const Handle file = open_file(address.file);
  const Handle dataset(H5Dopen2(file, address.dataset.c_str(), H5P_DEFAULT), "read " + address.describe());
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), kSurveying));
  if (shape.empty()) return {};
  return read_scales(file, dataset, shape, nexus_axes(file, address.dataset), true).front();
}

void read_beside_writer(const Address& address, Interval frames, bool is_abandoned, const std::function<void()>& read) {
  const std::string before = platform::facts_of(address.file).written;
  const FileWriter writer = writer_of(address.file);
  auto held = lock();
  const Handle file = open_file(address.file);
  const Handle dataset(H5Dopen2(file, address.dataset.c_str(), H5P_DEFAULT), "read " + address.describe());
  const Handle creation(H5Dget_create_plist(dataset), kSurveying);
  const Shape chunk = chunk_shape(creation);
  const Shape shape = shape_of_space(Handle(H5Dget_space(dataset), kSurveying));
  // A writer that is changing the index hides chunks for a moment, and HDF5 would give the fill value for them.
  if (shape.at(0) < frames.end() || (!chunk.empty() && end_of_chunks(dataset, shape, chunk, frames) < frames.end()))
    throw InputError("its writer is changing its index of chunks");
  // A compressed chunk moves when a frame is added to it. Without SWMR, another may at once take its place.
  const bool may_move = !chunk.empty() && chunk.front() > 1 && !filters_of(creation).empty() &&
                        writer != FileWriter::swmr && !is_abandoned;
  constexpr const char* kMoving = "a writer without SWMR has it open, and moves its compressed chunks";
  if (may_move && writer != FileWriter::none) throw InputError(kMoving);
  held.unlock();
  read();
  if (may_move && (has_writer(address.file) || platform::facts_of(address.file).written != before))
    throw InputError(kMoving);
}

}  // namespace refocal::hdf5
