#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "engine/runtime/endpoint.hpp"

namespace refocal {

/// Those members of a mosaic that were read last. They share the open files that the process may have, and one cache
/// for their storage chunks. Threads may use it at once.
class OpenMembers {
 public:
  using Open = std::function<std::unique_ptr<Source>(std::size_t)>;

  explicit OpenMembers(Open open);

  /// It stays open while it is held. `together` is how many members the same read needs.
  std::shared_ptr<Source> get(std::size_t member, Index together);

  void set_cache_bytes(Index bytes);

 private:
  void close_surplus();

  Open open_;
  Index max_open_;
  std::mutex mutex_;
  Index cache_bytes_;
  /// The most members that one read has needed.
  Index sharers_ = 1;
  /// The one that was used last comes first.
  std::list<std::pair<std::size_t, std::shared_ptr<Source>>> opened_;
};

}  // namespace refocal
