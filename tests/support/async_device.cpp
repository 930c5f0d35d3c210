#include "tests/support/async_device.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "tests/support/arrays.hpp"

namespace refocal::test {
namespace {

/// A base class, so that the thread is there before the stream and after it.
struct OwnThread {
  ThreadExecutor thread{1};
};

}  // namespace

class AsyncDevice::DawdlingStream final : private OwnThread, public cpu::Stream {
 public:
  explicit DawdlingStream(AsyncDevice& device)
      : Stream(thread, device.plans()), device_(device), random_(device.streams_++) {}

  void post(Work work) override {
    const auto delay = device_.least_delay_ + std::chrono::microseconds(random_.between(0, 7) == 0 ? 200 : 0);
    const bool fails = device_.launches_until_fault_-- == 0;
    Stream::post([delay, fails, work = std::move(work)](Executor& executor) {
      std::this_thread::sleep_for(delay);
      if (fails) throw RunError("injected device fault");
      work(executor);
    });
  }

 private:
  AsyncDevice& device_;
  Random random_;
};

/// From the heap, where AddressSanitizer watches the ends.
Buffer AsyncDevice::allocate(Index bytes) {
  if (allocations_++ == refused_allocation_) throw RunError("injected lack of memory");
  constexpr std::align_val_t kAlignment{kBufferAlignment};
  Buffer buffer(static_cast<std::byte*>(operator new(bytes, kAlignment)), bytes,
                [](std::byte* memory) { operator delete(memory, kAlignment); });
  std::fill_n(buffer.data(), bytes, std::byte{0xFF});
  return buffer;
}

std::unique_ptr<Stream> AsyncDevice::make_stream() { return std::make_unique<DawdlingStream>(*this); }

}  // namespace refocal::test
