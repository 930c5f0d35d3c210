#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "engine/core/executor.hpp"

namespace refocal {

/// One read or write on the executor. The times may be read once `done` is true.
struct HostTask {
  std::atomic<bool> done = false;
  double begin = 0;
  double end = 0;
};

/// The reads and writes that a pass has under way. The destructor waits for them.
class HostTasks final : public Interface {
 public:
  explicit HostTasks(Executor& executor) : executor_(executor) {}
  ~HostTasks() override;

  /// If `work` throws, the task is never done, and `wait` throws instead.
  void start(HostTask& task, std::function<void()> work);

  /// Returns when a task has ended since the last call, or after the timeout.
  void wait(std::chrono::microseconds timeout);

 private:
  Executor& executor_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Index running_ = 0;
  bool news_ = false;
  std::exception_ptr failure_;
};

}  // namespace refocal
