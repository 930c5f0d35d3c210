#include "io/formats/hdf5/dataset_source.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "engine/core/text.hpp"
#include "io/formats/hdf5/direct_source.hpp"
#include "io/formats/hdf5/storage.hpp"
#include "io/formats/hdf5/values.hpp"

namespace refocal::hdf5 {
namespace {

/// For the sources of a virtual dataset. HDF5's default of 1 MiB would decode a larger chunk again for each read that
/// touches it.
constexpr Index kChunkCacheBytes = 256 * kMiB;
constexpr std::size_t kChunkCacheSlots = 100003;

Handle select(const Region& part, const Region& frame) {
  Handle space = make_space(shape_of(frame));
  if (part.empty()) return space;
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;
  for (std::size_t axis = 0; axis < part.size(); ++axis) {
    start.push_back(part[axis].begin - frame[axis].begin);
    count.push_back(part[axis].size);
  }
  check<RunError>(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr),
                  "select a part of a dataset");
  return space;
}

Handle access_with_cache(Index bytes) {
  Handle access(H5Pcreate(H5P_DATASET_ACCESS), "set up HDF5");
  check(H5Pset_chunk_cache(access, kChunkCacheSlots, bytes, H5D_CHUNK_CACHE_W0_DEFAULT), "set up HDF5");
  return access;
}

std::array<Region, 2> halves(const Region& part, std::size_t axis) {
  std::array pieces{part, part};
  const auto [begin, size] = part[axis];
  pieces[0][axis].size = size / 2;
  pieces[1][axis] = {begin + size / 2, size - size / 2};
  return pieces;
}

class DatasetSource : public Source {
 public:
  DatasetSource(const Shape& shape, Element element, Handle dataset, const Address& address)
      : Source({shape, element.dtype}),
        dataset_(std::move(dataset)),
        action_("read " + address.describe()),
        type_(std::move(element.in_memory)) {}

  void read(const Region& part, const Block& into, Executor& /*executor*/) override {
    // Where nothing was written and there is no fill value, HDF5 leaves what it finds.
    const Runs runs(part, part, into.region, spec().dtype.bytes());
    for (Index run = 0; run < runs.count(); ++run) std::fill_n(into.data + runs[run].to, runs.run_bytes(), std::byte{});
    const auto held = lock();
    check<RunError>(
        H5Dread(dataset_, type_, select(part, into.region), select(part, whole(spec().shape)), H5P_DEFAULT, into.data),
        action_);
  }

 protected:
  Handle dataset_;
  std::string action_;

 private:
  Handle type_;
};

/// HDF5 keeps each source of a virtual dataset open, with a cache of its own, until that dataset is closed. When it may
/// open no more files, it gives zeros and no error. So this reads a few sources at a time, and reopens the dataset.
class VirtualSource final : public DatasetSource {
 public:
  VirtualSource(const Shape& shape, Element element, Handle file, Handle dataset, const Address& address,
                std::vector<Region> boxes)
      : DatasetSource(shape, std::move(element), std::move(dataset), address),
        file_(std::move(file)),
        address_(address),
        boxes_(std::move(boxes)) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    const auto held = lock();
    const Sources needed = sources_under(part);
    const std::optional<std::size_t> axis = needed.size() > kMaxSources ? best_cut(part, needed.size()) : std::nullopt;
    if (axis) return read_halves(part, *axis, into, executor);

    open_.insert(needed.begin(), needed.end());
    if (open_.size() > room_ || bytes_since_opened_ > kChunkCacheBytes) reopen(needed);
    const bool was_fresh = bytes_since_opened_ == 0;
    DatasetSource::read(part, into, executor);
    bytes_since_opened_ += element_count(shape_of(part)) * spec().dtype.bytes();

    // A box may stand for many files: those of a pattern, or of another virtual dataset.
    if (can_open_more_files()) return;
    reopen(needed);
    if (!was_fresh) return read(part, into, executor);
    if (element_count(shape_of(part)) <= 1) {
      throw RunError(text("cannot {}: its virtual sources need more open files than ulimit -n allows", action_));
    }
    const auto slowest = std::ranges::find_if(part, [](const Interval& interval) { return interval.size > 1; });
    read_halves(part, best_cut(part, needed.size()).value_or(slowest - part.begin()), into, executor);
  }

 private:
  using Sources = std::set<std::size_t>;

  /// Each takes about half a MiB while it is open.
  static constexpr std::size_t kMaxSources = 128;

  [[nodiscard]] Sources sources_under(const Region& part) const {
    const auto meet = [](Interval a, Interval b) { return a.begin < b.end() && b.begin < a.end(); };
    Sources found;
    for (std::size_t source = 0; source < boxes_.size(); ++source) {
      if (std::ranges::equal(boxes_[source], part, meet)) found.insert(found.end(), source);
    }
    return found;
  }

  /// The axis whose halves need the fewest sources, if that is fewer than the part does.
  [[nodiscard]] std::optional<std::size_t> best_cut(const Region& part, std::size_t sources) const {
    std::optional<std::size_t> best;
    for (std::size_t axis = 0, fewest = 2 * sources; axis < part.size(); ++axis) {
      if (part[axis].size < 2) continue;
      const auto [front, back] = halves(part, axis);
      const std::size_t both = sources_under(front).size() + sources_under(back).size();
      if (both >= fewest) continue;
      fewest = both;
      best = axis;
    }
    return best;
  }

  void read_halves(const Region& part, std::size_t axis, const Block& into, Executor& executor) {
    for (const Region& half : halves(part, axis)) read(half, into, executor);
  }

  /// The sources share the cache.
  void reopen(const Sources& needed) {
    open_ = needed;
    room_ = std::max<std::size_t>(needed.size(), 1);
    bytes_since_opened_ = 0;
    dataset_ = {};
    const Handle access = access_with_cache(kChunkCacheBytes / static_cast<Index>(room_));
    dataset_ = {check<RunError>(H5Dopen2(file_, address_.dataset.c_str(), access), action_), action_};
    // Only this makes HDF5 look for the sources of a series.
    const Handle extent(check<RunError>(H5Dget_space(dataset_), action_), action_);
  }

  /// With a margin, for files that other threads have closed meanwhile.
  [[nodiscard]] bool can_open_more_files() const {
    std::array<std::ifstream, 8> probes;
    return std::ranges::all_of(probes, [&](std::ifstream& probe) {
      probe.open(address_.file);
      return probe.is_open();
    });
  }

  Handle file_;
  Address address_;
  std::vector<Region> boxes_;
  Sources open_;
  std::size_t room_ = 0;
  Index bytes_since_opened_ = 0;
};

}  // namespace

std::unique_ptr<Source> make_dataset_source(const Shape& shape, Element element, Handle file, Handle dataset,
                                            const Address& address) {
  std::vector<Region> boxes = source_boxes(dataset);
  if (boxes.empty()) {
    Handle direct = share(dataset);
    return bypass_hdf5(std::make_unique<DatasetSource>(shape, std::move(element), std::move(dataset), address),
                       std::move(direct), address.describe());
  }
  return std::make_unique<VirtualSource>(shape, std::move(element), std::move(file), std::move(dataset), address,
                                         std::move(boxes));
}

}  // namespace refocal::hdf5
