#include "api/datasets.hpp"

#include <algorithm>

#include "api/dense_part.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "engine/runtime/memory_endpoint.hpp"

namespace refocal::api {

class Dataset::Streamed final : public Source {
 public:
  explicit Streamed(std::shared_ptr<Dataset> dataset) : Source(dataset->header().spec), dataset_(std::move(dataset)) {}

  void read(const Region& part, const Block& into, Executor& executor) override {
    fill_from_dense(part, into, spec().dtype.bytes(), executor,
                    [&](std::byte* dense) { dataset_->read(part, dense, cached_chunks_); });
  }

  [[nodiscard]] ChunkLayout chunk_layout() const override { return dataset_->header().layout; }
  void cache_chunks(Index count) override { cached_chunks_ = count; }

 private:
  std::shared_ptr<Dataset> dataset_;
  std::optional<Index> cached_chunks_;
};

Dataset::Dataset(std::string address, Index max_held_bytes, const CallerMonitor& monitor)
    : address_(std::move(address)) {
  OpenDataset opened(address_, monitor);
  header_ = opened.header();
  stamps_.add(header_.files);
  if (header_.spec.bytes() > max_held_bytes) return;
  values_ = std::make_shared<Buffer>(platform::allocate_pages(header_.spec.bytes()));
  MemorySink sink(header_.spec, values_->data());
  opened.read_all(sink, monitor);
}

std::unique_ptr<Source> Dataset::source() {
  if (!is_held()) return std::make_unique<Streamed>(shared_from_this());
  return std::make_unique<MemorySource>(header_.spec, values_->data(), MemoryKind::pageable, values_);
}

void Dataset::close() {
  const std::lock_guard lock(mutex_);
  stream_.reset();
}

void Dataset::read(const Region& part, std::byte* into, std::optional<Index> cached_chunks) {
  // The engine's threads call this, and the caller's monitor may only be used on the caller's thread.
  const CallerMonitor none(nullptr);
  const std::lock_guard lock(mutex_);
  if (!stream_) stream_.emplace(address_, none);
  if (const ArraySpec& found = stream_->header().spec; found != header_.spec)
    throw RunError(text("{} has changed from {} to {}", address_, header_.spec.describe(), found.describe()));
  stream_->read(part, into, none, cached_chunks);
}

std::shared_ptr<Dataset> DatasetCache::open(const std::string& address, Index max_held_bytes,
                                            const CallerMonitor& monitor) {
  if (std::shared_ptr<Dataset> found = find(address)) return found;
  const Index max_bytes = platform::available_memory() / 4;
  auto dataset = std::make_shared<Dataset>(address, std::min(max_held_bytes, max_bytes), monitor);
  if (dataset->is_held()) keep(dataset, max_bytes);
  return dataset;
}

std::shared_ptr<Dataset> DatasetCache::find(const std::string& address) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(held_, address, &Dataset::address);
  if (found == held_.end()) return nullptr;
  if (!(*found)->is_current()) {
    held_.erase(found);
    return nullptr;
  }
  held_.splice(held_.begin(), held_, found);
  return held_.front();
}

void DatasetCache::keep(const std::shared_ptr<Dataset>& dataset, Index max_bytes) {
  constexpr std::size_t kMaxDatasets = 64;
  const std::lock_guard lock(mutex_);
  held_.push_front(dataset);
  Index bytes = 0;
  for (const auto& each : held_) bytes += each->header().spec.bytes();
  while (bytes > max_bytes || held_.size() > kMaxDatasets) {
    bytes -= held_.back()->header().spec.bytes();
    held_.pop_back();
  }
}

}  // namespace refocal::api
