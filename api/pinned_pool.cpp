#include "api/pinned_pool.hpp"

#include <algorithm>

#include "engine/core/error.hpp"

namespace refocal::api {

bool PinnedPool::reserve(Index bytes, Index cap, Buffer& found) {
  const std::lock_guard lock(mutex_);
  if (bytes_in_use_ + bytes > cap) return false;
  bytes_in_use_ += bytes;
  if (const auto same = std::ranges::find(idle_, bytes, &Buffer::bytes); same != idle_.end()) {
    found = std::move(*same);
    idle_.erase(same);
  }
  Index held = bytes_in_use_;
  for (const Buffer& idle : idle_) held += idle.bytes();
  for (; held > cap; idle_.pop_back()) held -= idle_.back().bytes();
  return true;
}

Buffer PinnedPool::take(Index bytes, Index cap, Device& device) {
  // The buffer has its place in a list from the start, so that giving it back allocates nothing.
  const auto lent = std::make_shared<std::list<Buffer>>();
  Buffer& buffer = lent->emplace_back();
  if (!reserve(bytes, cap, buffer)) return {};
  try {
    if (buffer.data() == nullptr) {
      device.activate();
      buffer = device.allocate_pinned(bytes);
    }
  } catch (const RunError&) {
    const std::lock_guard lock(mutex_);
    bytes_in_use_ -= bytes;
    return {};
  }
  return {buffer.data(), bytes, [lent, bytes, home = weak_from_this()](std::byte* /*memory*/) {
            const std::shared_ptr<PinnedPool> pool = home.lock();
            if (!pool) return;
            const std::lock_guard lock(pool->mutex_);
            pool->bytes_in_use_ -= bytes;
            pool->idle_.splice(pool->idle_.begin(), *lent);
          }};
}

}  // namespace refocal::api
