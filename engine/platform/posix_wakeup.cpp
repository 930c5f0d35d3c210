#include <condition_variable>
#include <mutex>

#include "engine/platform/wakeup.hpp"

namespace refocal::platform {
namespace {

class PosixWakeup final : public Wakeup {
 public:
  void signal() override {
    const std::lock_guard lock(mutex_);
    is_signalled_ = true;
    changed_.notify_one();
  }

  void wait(std::chrono::microseconds timeout) override {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, timeout, [&] { return is_signalled_; });
    is_signalled_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_signalled_ = false;
};

}  // namespace

std::unique_ptr<Wakeup> make_wakeup() { return std::make_unique<PosixWakeup>(); }

}  // namespace refocal::platform
