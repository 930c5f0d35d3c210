#include "io/sources/storage_chunks.hpp"

#include <algorithm>

#include "engine/platform/host_copy.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/process_limits.hpp"

namespace refocal {
namespace {

class SourceInChunks final : public ChunkedSource {
 public:
  SourceInChunks(std::unique_ptr<Source> source, const Shape& storage_chunk)
      : ChunkedSource(source->spec(), storage_chunk), source_(std::move(source)) {}

 private:
  void decode(const Block& storage_chunk) override {
    CallingThread thread;
    source_->read(intersect(storage_chunk.region, whole(spec().shape)), storage_chunk, thread);
  }

  std::unique_ptr<Source> source_;
};

}  // namespace

ChunkedSource::ChunkedSource(ArraySpec spec, const Shape& storage_chunk)
    : Source(std::move(spec)), chunk_layout_{storage_chunk, ArraySpec{storage_chunk, this->spec().dtype}.bytes()} {
  ChunkedSource::cache_chunks(storage_chunks_for_a_scan(this->spec().shape, chunk_layout_));
}

void ChunkedSource::cache_chunks(Index count) {
  const std::lock_guard lock(mutex_);
  // A tiny storage chunk takes less than its place in the list.
  capacity_ = std::max(count, ceil_div(kMinKeptBytes, std::max(chunk_layout_.storage_chunk_bytes, kKiB)));
}

void ChunkedSource::limit_cache(Index bytes) {
  const std::lock_guard lock(mutex_);
  capacity_ = std::max<Index>(bytes / std::max(chunk_layout_.storage_chunk_bytes, kKiB), 1);
}

void ChunkedSource::read(const Region& part, const Block& into, Executor& executor) {
  if (is_empty(part)) return;
  const Region storage_chunks = tiles_under(part, chunk_layout_.storage_chunk);
  const Index count = element_count(shape_of(storage_chunks));
  // Reads that run at once often need the same storage chunks. Starting apart, they seldom wait for each other.
  constexpr std::uint64_t kScatter = 0x9E3779B97F4A7C15U;
  const auto start = static_cast<Index>((offset_in(part, whole(spec().shape)) * kScatter >> 32U) % count);
  executor.parallel_for(count, [&](Index index) {
    copy_storage_chunk(tile_at(nth_position(storage_chunks, (start + index) % count), chunk_layout_.storage_chunk),
                       part, into);
  });
}

void ChunkedSource::copy_storage_chunk(const Region& storage_chunk, const Region& part, const Block& into) {
  CallingThread thread;
  const Region common = intersect(storage_chunk, part);
  const Runs runs(common, storage_chunk, into.region, spec().dtype.bytes());
  if (common == storage_chunk && runs.count() == 1) return decode({into.data + runs[0].to, storage_chunk});
  if (common != intersect(storage_chunk, whole(spec().shape)))
    return host_copy(runs, find(storage_chunk).get().data(), into.data, thread);
  const Buffer decoded = allocate_bytes(chunk_layout_.storage_chunk_bytes);
  decode({decoded.data(), storage_chunk});
  host_copy(runs, decoded.data(), into.data, thread);
}

ChunkedSource::Decoded ChunkedSource::find(const Region& storage_chunk) {
  const Region all = whole(spec().shape);
  const Index key = offset_in(intersect(storage_chunk, all), all);
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(key); place != places_.end()) {
    kept_.splice(kept_.begin(), kept_, place->second);
    return kept_.front().second;
  }
  for (; kept_.size() >= capacity_; kept_.pop_back()) places_.erase(kept_.back().first);
  kept_.emplace_front(key, std::async(std::launch::deferred, [this, storage_chunk] {
                        Buffer decoded = allocate_bytes(chunk_layout_.storage_chunk_bytes);
                        decode({decoded.data(), storage_chunk});
                        return decoded;
                      }));
  places_[key] = kept_.begin();
  return kept_.front().second;
}

std::unique_ptr<Source> read_in_storage_chunks(std::unique_ptr<Source> source, const Shape& storage_chunk) {
  return std::make_unique<SourceInChunks>(std::move(source), storage_chunk);
}

Index storage_chunks_for_a_scan(const Shape& shape, const ChunkLayout& chunk_layout) {
  const Shape counts = tile_counts(shape, chunk_layout.storage_chunk);
  const auto deep = std::ranges::find_if(chunk_layout.storage_chunk, [](Index extent) { return extent > 1; });
  const std::size_t faster = std::min<std::size_t>(deep - chunk_layout.storage_chunk.begin() + 1, counts.size());
  const Index layer = element_count(counts, faster, counts.size());
  const bool is_small = 2 * layer <= kMinKeptBytes / chunk_layout.storage_chunk_bytes;
  if (is_small) return 2 * layer;
  const Index available = platform::available_memory();
  const Index usable = std::clamp<Index>(platform::address_space_left().value_or(available), 0, available);
  return std::min(2 * layer, usable / 4 / chunk_layout.storage_chunk_bytes);
}

}  // namespace refocal
