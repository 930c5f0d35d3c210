#include "io/hdf5/dataset_source.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include "engine/core/text.hpp"
#include "io/hdf5/storage.hpp"

namespace refocal::hdf5 {
namespace {

/// HDF5's default of 1 MiB would decode a larger chunk again for each read that touches it.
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

/// HDF5 keeps each source of a virtual dataset open, with a cache of its own, until that dataset is closed. When it may
/// open no more files, it gives zeros and no error. So a virtual dataset is reopened before either matters.
class DatasetSource final : public Source {
 public:
  DatasetSource(const Shape& shape, Element element, Handle file, Handle dataset, const Address& address)
      : Source({shape, element.dtype}),
        type_(std::move(element.in_memory)),
        file_(std::move(file)),
        dataset_(std::move(dataset)),
        is_virtual_(is_virtual(dataset_)),
        address_(address),
        action_("read " + address.describe()) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    const auto held = lock();
    check<RunError>(
        H5Dread(dataset_, type_, select(part, into.region), select(part, whole(spec().shape)), H5P_DEFAULT, into.data),
        action_);
    if (!is_virtual_) return;
    const bool was_fresh = bytes_since_opened_ == 0;
    bytes_since_opened_ += element_count(shape_of(part)) * spec().dtype.bytes();
    const bool is_sound = can_open_more_files();
    if (!is_sound || bytes_since_opened_ > kChunkCacheBytes) reopen();
    if (is_sound) return;
    for (const Region& piece : was_fresh ? halves(part) : std::vector<Region>{part}) read(piece, into, executor);
  }

 private:
  /// With a margin, for files that other threads have closed meanwhile.
  [[nodiscard]] bool can_open_more_files() const {
    std::array<std::ifstream, 8> probes;
    return std::ranges::all_of(probes, [&](std::ifstream& probe) {
      probe.open(address_.file);
      return probe.is_open();
    });
  }

  void reopen() {
    dataset_ = {};
    dataset_ = {check<RunError>(H5Dopen2(file_, address_.dataset.c_str(), cached_access()), action_), action_};
    bytes_since_opened_ = 0;
  }

  [[nodiscard]] std::vector<Region> halves(const Region& part) const {
    const auto cut = std::ranges::find_if(part, [](const Interval& interval) { return interval.size > 1; });
    if (cut == part.end()) {
      throw RunError(text("cannot {}: its virtual sources need more open files than ulimit -n allows", action_));
    }
    std::vector<Region> pieces{part, part};
    pieces[0][cut - part.begin()].size = cut->size / 2;
    pieces[1][cut - part.begin()] = {cut->begin + cut->size / 2, cut->size - cut->size / 2};
    return pieces;
  }

  Handle type_;
  Handle file_;
  Handle dataset_;
  bool is_virtual_;
  Address address_;
  std::string action_;
  Index bytes_since_opened_ = 0;
};

}  // namespace

Handle cached_access() {
  Handle access(H5Pcreate(H5P_DATASET_ACCESS), "set up HDF5");
  check(H5Pset_chunk_cache(access, kChunkCacheSlots, kChunkCacheBytes, 1), "set up HDF5");
  return access;
}

std::unique_ptr<Source> make_dataset_source(const Shape& shape, Element element, Handle file, Handle dataset,
                                            const Address& address) {
  return std::make_unique<DatasetSource>(shape, std::move(element), std::move(file), std::move(dataset), address);
}

}  // namespace refocal::hdf5
