#include <array>
#include <atomic>

#include "engine/core/error.hpp"
#include "engine/platform/wakeup.hpp"
#include "engine/platform/windows_api.hpp"

namespace refocal::platform {
namespace {

using namespace std::chrono_literals;

class WindowsWakeup final : public Wakeup {
 public:
  WindowsWakeup() {
    if (!timer_) throw RunError("cannot make a timer: " + last_error());
  }

  void signal() override {
    if (state_.exchange(State::signalled) == State::asleep) REFOCAL_CHECK(SetEvent(event_.get()) != 0);
  }

  void wait(std::chrono::microseconds timeout) override {
    // Even the fine timer takes about half a millisecond.
    constexpr auto kShortestSleep = 250us;
    timeout < kShortestSleep ? spin(timeout) : sleep(timeout);
    state_.exchange(State::awake);
  }

 private:
  enum class State : std::uint8_t { awake, asleep, signalled };

  void spin(std::chrono::microseconds timeout) {
    const auto end = std::chrono::steady_clock::now() + timeout;
    while (state_ != State::signalled && std::chrono::steady_clock::now() < end) SwitchToThread();
  }

  void sleep(std::chrono::microseconds timeout) {
    if (State awake = State::awake; !state_.compare_exchange_strong(awake, State::asleep)) return;
    // A time from now is negative, and in steps of 100 ns.
    const LARGE_INTEGER due{.QuadPart = -10 * timeout.count()};
    REFOCAL_CHECK(SetWaitableTimer(timer_.get(), &due, 0, nullptr, nullptr, FALSE) != 0);
    const std::array awaited{event_.get(), timer_.get()};
    REFOCAL_CHECK(WaitForMultipleObjects(awaited.size(), awaited.data(), FALSE, INFINITE) != WAIT_FAILED);
  }

  std::atomic<State> state_ = State::awake;
  Handle event_ = make_event(Reset::automatic);
  Handle timer_ =
      own(CreateWaitableTimerExW(nullptr, nullptr, CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, TIMER_ALL_ACCESS));
};

}  // namespace

std::unique_ptr<Wakeup> make_wakeup() { return std::make_unique<WindowsWakeup>(); }

}  // namespace refocal::platform
