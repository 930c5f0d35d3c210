#include "tests/support/async_device.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/platform/host_copy.hpp"
#include "tests/support/arrays.hpp"

namespace refocal::test {
namespace {

thread_local const AsyncDevice* active_device = nullptr;

/// A base class, so that the thread is there before the stream and after it.
struct OwnThread {
  ThreadExecutor thread{1};
};

}  // namespace

class AsyncDevice::DawdlingStream final : private OwnThread, public cpu::Stream {
 public:
  explicit DawdlingStream(AsyncDevice& device)
      : Stream(thread, device.plans()), device_(device), random_(device.streams_++) {}

  void record(Event& event) override {
    REFOCAL_CHECK(active_device == &device_);
    Stream::record(event);
  }

  void copy(const Runs& runs, const std::byte* from, std::byte* to) override {
    dawdle([=](Executor& executor) { host_copy(runs, from, to, executor); }, device_.least_delay_);
  }

  void post(Work work) override {
    dawdle(
        [&device = device_, turn = device_.least_delay_, work = std::move(work)](Executor& executor) {
          if (turn.count() > 0) {  // A lock in every test would hide races from ThreadSanitizer.
            const std::lock_guard lock(device.compute_);
            std::this_thread::sleep_for(turn);
          }
          work(executor);
        },
        device_.step_delay_);
  }

 private:
  void dawdle(Work work, std::chrono::microseconds least) {
    REFOCAL_CHECK(active_device == &device_);
    const auto delay = least + std::chrono::microseconds(random_.between(0, 7) == 0 ? 200 : 0);
    const bool fails = device_.launches_until_fault_-- == 0;
    Stream::post([delay, fails, work = std::move(work)](Executor& executor) {
      std::this_thread::sleep_for(delay);
      if (fails) throw RunError("injected device fault");
      work(executor);
    });
  }

  AsyncDevice& device_;
  Random random_;
};

void AsyncDevice::activate() { active_device = this; }

/// From the heap, where AddressSanitizer watches the ends.
Buffer AsyncDevice::allocate(Index bytes) {
  REFOCAL_CHECK(active_device == this);
  if (allocations_++ == refused_allocation_) throw RunError("injected lack of memory");
  constexpr std::align_val_t kAlignment{kBufferAlignment};
  Buffer buffer(static_cast<std::byte*>(operator new(bytes, kAlignment)), bytes,
                [](std::byte* memory) { operator delete(memory, kAlignment); });
  std::fill_n(buffer.data(), bytes, std::byte{0xFF});
  return buffer;
}

std::unique_ptr<Stream> AsyncDevice::make_stream() {
  REFOCAL_CHECK(active_device == this);
  return std::make_unique<DawdlingStream>(*this);
}

std::unique_ptr<Event> AsyncDevice::make_event() {
  REFOCAL_CHECK(active_device == this);
  return Device::make_event();
}

}  // namespace refocal::test
