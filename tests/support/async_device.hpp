#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "engine/backends/cpu/device.hpp"
#include "tests/support/thread_executor.hpp"

namespace refocal::test {

/// Behaves as a GPU does, on the host: its memory is apart and starts as NaN, and each stream has a thread of its own
/// that dawdles. So a missing wait gives a wrong result on any machine. It takes work only from a thread that has
/// activated it.
class AsyncDevice final : public cpu::Device {
 public:
  using Device::Device;

  [[nodiscard]] std::string id() const override { return "async"; }
  [[nodiscard]] bool computes_on(MemoryKind kind) const override { return kind == MemoryKind::device; }
  [[nodiscard]] bool copies(MemoryKind kind) const override { return kind != MemoryKind::pageable; }
  void activate() override;
  [[nodiscard]] Buffer allocate(Index bytes) override;
  [[nodiscard]] std::unique_ptr<Stream> make_stream() override;
  [[nodiscard]] std::unique_ptr<Event> make_event() override;

  /// Makes the copy or launch after this many more throw RunError.
  void fail_after(Index launches) { launches_until_fault_ = launches; }
  /// Makes the allocation after this many more throw RunError.
  void refuse_allocation(Index later) { refused_allocation_ = allocations_ + later; }
  /// Makes each copy and launch take at least this long. Launches then take turns, as those that fill a GPU do.
  /// Otherwise all streams would move in step, through one phase at a time.
  void slow_down(std::chrono::microseconds delay) { least_delay_ = delay; }
  /// Adds this to each launch, but not to copies.
  void slow_down_steps(std::chrono::microseconds delay) { step_delay_ = delay; }

  [[nodiscard]] Index allocations() const { return allocations_; }

 private:
  class DawdlingStream;

  std::atomic<Index> launches_until_fault_ = -1;
  std::chrono::microseconds least_delay_{};
  std::chrono::microseconds step_delay_{};
  std::mutex compute_;
  Index allocations_ = 0;
  Index refused_allocation_ = -1;
  Index streams_ = 0;
};

}  // namespace refocal::test
