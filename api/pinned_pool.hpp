#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "engine/backends/device.hpp"

namespace refocal::api {

/// Pinned memory for results, which a GPU writes with no help from the host. Pinning takes longer than a copy, so the
/// pool keeps what is given back. Any thread may use it.
class PinnedPool : public std::enable_shared_from_this<PinnedPool> {
 public:
  /// The buffer returns to the pool when it is destroyed, or is freed if the pool has gone by then. It is empty if the
  /// pool's memory, in use or idle, would exceed `cap`, or if the system will not pin more.
  Buffer take(Index bytes, Index cap, Device& device);

 private:
  /// Counts so many more bytes as in use, and frees idle buffers to stay under the cap. It first moves one of this size
  /// into `found`, if there is one. Returns false if those in use leave no room.
  bool reserve(Index bytes, Index cap, Buffer& found);

  std::mutex mutex_;
  /// The one that came back last is the first.
  std::list<Buffer> idle_;
  Index bytes_in_use_ = 0;
};

}  // namespace refocal::api
