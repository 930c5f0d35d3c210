#pragma once

#include <memory>
#include <vector>

#include "engine/backends/device.hpp"
#include "engine/core/executor.hpp"

namespace refocal {

/// The events of one chunk on its stream.
struct ChunkEvents {
  std::unique_ptr<Event> started;
  std::unique_ptr<Event> uploaded;
  std::unique_ptr<Event> computed;
  std::unique_ptr<Event> downloaded;
};

/// Owns a device's streams, events and buffers. They are slow to make, so they last from run to run and only grow.
class Workspace {
 public:
  Workspace(Device& device, Executor& executor) : device_(device), executor_(executor) {}

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] Executor& executor() const { return executor_; }

  Stream& stream(Index index);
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
  Buffer device_memory_;
  Buffer pinned_memory_;
  std::unique_ptr<Event> origin_;
  std::vector<ChunkEvents> events_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

}  // namespace refocal
