#include "engine/runtime/workspace.hpp"

namespace refocal {

Stream& Workspace::stream(Index index) {
  while (std::ssize(streams_) <= index) streams_.push_back(device_.make_stream());
  return *streams_[index];
}

ChunkEvents& Workspace::events(Index index) {
  while (std::ssize(events_) <= index) {
    events_.push_back({device_.make_event(), device_.make_event(), device_.make_event(), device_.make_event()});
  }
  return events_[index];
}

Event& Workspace::origin() {
  if (!origin_) origin_ = device_.make_event();
  return *origin_;
}

std::byte* Workspace::device_memory(Index bytes) {
  if (device_memory_.bytes() < bytes) {
    device_memory_ = {};  // Freeing first keeps the old and the new from coexisting.
    device_memory_ = device_.allocate(bytes);
  }
  return device_memory_.data();
}

std::byte* Workspace::pinned_memory(Index bytes) {
  if (pinned_memory_.bytes() < bytes) {
    pinned_memory_ = {};
    pinned_memory_ = device_.allocate_pinned(bytes);
  }
  return pinned_memory_.data();
}

void Workspace::drain() noexcept {
  for (const auto& stream : streams_) stream->drain();
}

}  // namespace refocal
