#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "engine/core/interface.hpp"

namespace refocal {

/// Runs a task on a thread of its own when it is asked to, but rests between two runs. Destroying it waits for the run
/// that is under way, and starts no other.
class PeriodicTask final : public Interface {
 public:
  /// The task returns the seconds to rest after it, and must not throw.
  explicit PeriodicTask(std::function<double()> task) : task_(std::move(task)), thread_([this] { serve(); }) {}

  ~PeriodicTask() override {
    set(is_stopping_);
    thread_.join();
  }

  void request() { set(is_requested_); }

 private:
  void set(bool& flag) {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(flag, true)) changed_.notify_one();
  }

  void serve() {
    for (std::unique_lock lock(mutex_);;) {
      changed_.wait(lock, [&] { return is_requested_ || is_stopping_; });
      if (is_stopping_) return;
      is_requested_ = false;
      lock.unlock();
      const std::chrono::duration<double> rest(std::min(task_(), kLongestRest));
      lock.lock();
      changed_.wait_for(lock, rest, [&] { return is_stopping_; });
    }
  }

  /// The clock's count would overflow with any number that a user may type.
  static constexpr double kLongestRest = 1e8;

  std::function<double()> task_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_requested_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace refocal
