#include "io/sources/inflated.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/core/runs.hpp"
#include "io/sources/dense.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

/// Each takes 40 KiB.
constexpr Index kBytesAMilestone = 2 * kMiB;
constexpr Index kInflatedChunkElements = kMiB;
constexpr std::size_t kRecentInflaters = 32;

class InflatedSource final : public ChunkedSource {
 public:
  InflatedSource(const ArraySpec& spec, std::shared_ptr<const InflatedStream> stream, Index start, std::endian order)
      : ChunkedSource(spec, dense_tile(spec.shape, kInflatedChunkElements)),
        stream_(std::move(stream)),
        start_(start),
        order_(order) {}

 private:
  void decode(const Block& storage_chunk) override {
    const Region all = whole(spec().shape);
    const Runs runs(intersect(storage_chunk.region, all), all, storage_chunk.region, spec().dtype.bytes());
    REFOCAL_CHECK(runs.count() == 1);
    stream_->read(start_ + runs[0].from, {storage_chunk.data, static_cast<std::size_t>(runs.run_bytes())});
    to_native(order_, spec().dtype.scalar, storage_chunk.data, runs.run_bytes());
  }

  std::shared_ptr<const InflatedStream> stream_;
  Index start_;
  std::endian order_;
};

}  // namespace

InflatedStream::InflatedStream(Inflater inflater) {
  for (bool goes_on = true; goes_on; goes_on = inflater.skip(kBytesAMilestone)) milestones_.push_back(inflater.copy());
  bytes_ = inflater.position();
}

void InflatedStream::read(Index position, std::span<std::byte> into) const {
  const Inflater& milestone = milestones_.at(std::min(position, bytes_) / kBytesAMilestone);
  std::list<Inflater> own;
  std::unique_lock lock(mutex_);
  const auto lead = [&](const Inflater& other) { return other.position() <= position ? other.position() : -1; };
  const auto nearest = std::ranges::max_element(recent_, {}, lead);
  if (nearest != recent_.end() && lead(*nearest) >= milestone.position()) own.splice(own.begin(), recent_, nearest);
  lock.unlock();
  if (own.empty()) own.push_back(milestone.copy());
  own.front().read(position, into);
  lock.lock();
  recent_.splice(recent_.begin(), own);
  if (recent_.size() > kRecentInflaters) recent_.pop_back();
}

std::unique_ptr<Source> make_inflated_source(const ArraySpec& spec, std::shared_ptr<const InflatedStream> stream,
                                             Index start, std::endian order) {
  return std::make_unique<InflatedSource>(spec, std::move(stream), start, order);
}

}  // namespace refocal
