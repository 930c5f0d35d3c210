#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "engine/core/executor.hpp"
#include "engine/runtime/device.hpp"

namespace refocal {

/// The events of one chunk on its stream.
struct ChunkEvents {
  std::unique_ptr<Event> started;
  std::unique_ptr<Event> uploaded;
  std::unique_ptr<Event> computed;
  std::unique_ptr<Event> downloaded;
};

/// For one copy at a time.
struct CopyQueue {
  std::unique_ptr<Event> started;
  std::unique_ptr<Event> ended;
  std::unique_ptr<Stream> stream;
};

/// When pageable memory goes by Relay instead of through the ring.
struct RelayRules {
  /// A huge page. Smaller chunks use the ring.
  Index piece_bytes = 2 * kMiB;
  /// A relayed chunk holds its stream from its read to its write, so fewer would leave threads idle.
  Index least_streams = 4;
};

/// Streams, events and buffers. They are slow to make, so they last from run to run and only grow.
class Workspace {
 public:
  Workspace(Device& device, Executor& executor, RelayRules rules = {})
      : device_(device), executor_(executor), relay_rules_(rules) {}

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] Executor& executor() const { return executor_; }
  [[nodiscard]] const RelayRules& relay_rules() const { return relay_rules_; }

  Stream& stream(Index index);
  CopyQueue& copy_queue(Index index);
  ChunkEvents& events(Index index);
  Event& origin();

  /// Each call may move the memory, so nothing may be running.
  std::byte* device_memory(Index bytes);
  std::byte* pinned_memory(Index bytes);

  [[nodiscard]] Index device_bytes() const { return device_memory_.bytes(); }

  void drain() noexcept;

 private:
  Device& device_;
  Executor& executor_;
  RelayRules relay_rules_;
  Buffer device_memory_;
  Buffer pinned_memory_;
  std::unique_ptr<Event> origin_;
  std::vector<ChunkEvents> events_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::deque<CopyQueue> copy_queues_;
};

}  // namespace refocal
