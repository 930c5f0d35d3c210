#include "io/sources/open_members.hpp"

#include <algorithm>

#include "engine/platform/process_limits.hpp"
#include "io/sources/storage_chunks.hpp"

namespace refocal {
namespace {

constexpr Index kMinSharedCacheBytes = 256 * kMiB;
/// A result has no more parts than this.
constexpr Index kMaxOpenMembers = 256;

}  // namespace

OpenMembers::OpenMembers(Open open)
    : open_(std::move(open)),
      max_open_(std::clamp<Index>(platform::open_file_limit().value_or(4 * kMaxOpenMembers) / 4, 1, kMaxOpenMembers)),
      cache_bytes_(kMinSharedCacheBytes) {}

std::shared_ptr<Source> OpenMembers::get(std::size_t member, Index together) {
  const std::lock_guard lock(mutex_);
  sharers_ = std::max(sharers_, std::min(together, max_open_));
  const auto found = std::ranges::find(opened_, member, [](const auto& entry) { return entry.first; });
  if (found != opened_.end()) {
    opened_.splice(opened_.begin(), opened_, found);
  } else {
    opened_.emplace_front(member, open_(member));
    close_surplus();
  }
  const std::shared_ptr<Source>& source = opened_.front().second;
  if (auto* const chunked = dynamic_cast<ChunkedSource*>(source.get())) chunked->limit_cache(cache_bytes_ / sharers_);
  return source;
}

void OpenMembers::set_cache_bytes(Index bytes) {
  const std::lock_guard lock(mutex_);
  cache_bytes_ = std::max(bytes, kMinSharedCacheBytes);
}

void OpenMembers::close_surplus() {
  Index open = 0;
  Index caching = 0;
  for (auto entry = opened_.begin(); entry != opened_.end();) {
    const bool has_cache = !entry->second->chunk_layout().storage_chunk.empty();
    const bool is_surplus = open >= max_open_ || (has_cache && caching >= sharers_);
    if (is_surplus && entry->second.use_count() == 1) {
      entry = opened_.erase(entry);
      continue;
    }
    ++open;
    caching += has_cache ? 1 : 0;
    ++entry;
  }
}

}  // namespace refocal
