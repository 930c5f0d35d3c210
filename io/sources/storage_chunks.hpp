#pragma once

#include <future>
#include <list>
#include <map>
#include <mutex>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// An array whose storage chunks can only be decoded whole. It does so on all threads, and keeps those that a read uses
/// in part.
class ChunkedSource : public Source {
 public:
  ChunkedSource(ArraySpec spec, const Shape& storage_chunk);

  void read(const Region& part, const Block& into, Executor& executor) final;
  [[nodiscard]] bool is_concurrent() const final { return true; }
  [[nodiscard]] ChunkLayout chunk_layout() const final { return chunk_layout_; }
  void cache_chunks(Index count) final;
  /// For one of many sources that share a cache. It still keeps one storage chunk.
  void limit_cache(Index bytes);

 private:
  /// Fills as much of the block, a whole storage chunk, as lies inside the array. Threads call it at once.
  virtual void decode(const Block& storage_chunk) = 0;

  using Decoded = std::shared_future<Buffer>;
  using Kept = std::list<std::pair<Index, Decoded>>;

  void copy_storage_chunk(const Region& storage_chunk, const Region& part, const Block& into);
  /// Decodes it, unless it is kept or another thread is at it.
  Decoded find(const Region& storage_chunk);

  ChunkLayout chunk_layout_;
  std::mutex mutex_;
  std::size_t capacity_ = 0;
  /// By their first elements' offsets, from the one last used.
  Kept kept_;
  std::map<Index, Kept::iterator> places_;
};

/// For a source that is slow unless it is read in boxes of this shape.
std::unique_ptr<Source> read_in_storage_chunks(std::unique_ptr<Source> source, const Shape& storage_chunk);

/// What reading in storage order has to keep, as far as memory allows.
Index storage_chunks_for_a_scan(const Shape& shape, const ChunkLayout& chunk_layout);

/// Any plan leaves a source this much.
inline constexpr Index kMinKeptBytes = 32 * kMiB;

}  // namespace refocal
