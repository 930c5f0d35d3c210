#include "io/formats/hdf5/dataset_source.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "engine/core/text.hpp"
#include "engine/platform/file.hpp"
#include "engine/platform/host_copy.hpp"
#include "io/formats/hdf5/direct_source.hpp"
#include "io/formats/hdf5/storage.hpp"
#include "io/formats/hdf5/values.hpp"
#include "io/sources/dense.hpp"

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
  DatasetSource(hid_t dataset, const Element& element, const Address& address)
      : Source({shape_with_elements(dataset, element), element.dtype}),
        dataset_(share(dataset)),
        action_("read " + address.describe()),
        type_(share(element.in_memory)),
        rank_(std::ssize(spec().shape) - std::ssize(element.shape)) {}

  void read(const Region& part, const Block& into, Executor& /*executor*/) override {
    const Region elements = with_whole_elements(part);
    if (elements == part && with_whole_elements(into.region) == into.region) return read_elements(part, into);
    const Buffer values = allocate_bytes(ArraySpec{shape_of(elements), spec().dtype}.bytes());
    read_elements(elements, {values.data(), elements});
    CallingThread thread;
    host_copy(Runs(part, elements, into.region, spec().dtype.bytes()), values.data(), into.data, thread);
  }

 protected:
  Handle dataset_;
  std::string action_;

 private:
  /// HDF5 reads no part of an element of an array type.
  [[nodiscard]] Region with_whole_elements(const Region& region) const {
    Region widened = whole(spec().shape);
    std::copy_n(region.begin(), rank_, widened.begin());
    return widened;
  }

  void read_elements(const Region& part, const Block& into) const {
    // Where nothing was written and there is no fill value, HDF5 leaves what it finds.
    const Runs runs(part, part, into.region, spec().dtype.bytes());
    for (Index run = 0; run < runs.count(); ++run) std::fill_n(into.data + runs[run].to, runs.run_bytes(), std::byte{});
    const auto select_in = [&](const Region& frame) {
      return select({part.begin(), part.begin() + rank_}, {frame.begin(), frame.begin() + rank_});
    };
    const auto held = lock();
    check<RunError>(
        H5Dread(dataset_, type_, select_in(into.region), select_in(whole(spec().shape)), H5P_DEFAULT, into.data),
        action_);
  }

  Handle type_;
  /// The dataset's own, without the axes of its elements.
  Index rank_;
};

/// For a virtual dataset that is no mosaic, since a mapping reshapes its source or is irregular.
///
/// HDF5 keeps each source of a virtual dataset open, with a cache of its own, until that dataset is closed. When it may
/// open no more files, it gives zeros and no error. So this reads a few sources at a time, and reopens the dataset.
class VirtualSource final : public DatasetSource {
 public:
  VirtualSource(hid_t file, hid_t dataset, const Element& element, const Address& address)
      : DatasetSource(dataset, element, address),
        file_(share(file)),
        address_(address),
        boxes_(source_boxes(dataset)) {}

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
      if (std::equal(boxes_[source].begin(), boxes_[source].end(), part.begin(), meet))
        found.insert(found.end(), source);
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

std::unique_ptr<Source> open_virtual_source(const Backing::Member& member, DType dtype) {
  const std::string name = member.address.describe();
  const std::string changed = text("the virtual source {} has changed since it was checked", name);
  if (platform::facts_of(member.address.file).number != member.file_number) throw InputError(changed);
  if (member.dense) {
    return make_dense_source({member.shape, dtype},
                             std::make_shared<const platform::File>(platform::File::to_read(member.address.file)),
                             member.dense->offset, member.dense->order);
  }
  const auto held = lock();
  const Handle file = open_file(member.address.file);
  const Handle dataset(H5Dopen2(file, member.address.dataset.c_str(), H5P_DEFAULT), "read " + name);
  const std::optional<Element> element = read_as_number(Handle(H5Dget_type(dataset), "read " + name), dtype.scalar);
  const Backing backing = find_backing(dataset);
  // A source that is being written may have grown.
  if (!element || element->dtype != dtype || !backing.missing.empty() ||
      !std::ranges::equal(shape_with_elements(dataset, *element), member.shape, std::greater_equal{}))
    throw InputError(changed);
  return make_dataset_source(file, dataset, *element, backing, member.address);
}

}  // namespace

std::vector<std::byte> fill_value_of(hid_t dataset, const Element& element) {
  constexpr const char* kReadFill = "read its fill value";
  const Handle creation(H5Dget_create_plist(dataset), kReadFill);
  H5D_fill_value_t state{};
  check(H5Pfill_value_defined(creation, &state), kReadFill);
  std::vector<std::byte> fill(element.dtype.bytes());
  if (state == H5D_FILL_VALUE_USER_DEFINED)
    check(H5Pget_fill_value(creation, element.in_memory, fill.data()), kReadFill);
  return fill;
}

std::unique_ptr<Source> make_dataset_source(hid_t file, hid_t dataset, const Element& element, const Backing& backing,
                                            const Address& address) {
  if (backing.is_mosaic) {
    const auto open = [members = backing.members, dtype = element.dtype](std::size_t member) {
      return open_virtual_source(members[member], dtype);
    };
    return make_mosaic_source({shape_with_elements(dataset, element), element.dtype},
                              {backing.tiles, fill_value_of(dataset, element), open});
  }
  if (!backing.members.empty()) return std::make_unique<VirtualSource>(file, dataset, element, address);
  return bypass_hdf5(std::make_unique<DatasetSource>(dataset, element, address), share(dataset), element,
                     address.describe());
}

}  // namespace refocal::hdf5
