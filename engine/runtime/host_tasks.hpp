#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>

#include "engine/core/executor.hpp"
#include "engine/platform/wakeup.hpp"
#include "engine/runtime/monitor.hpp"

namespace refocal {

/// One read or write on the executor. The span may be read once `done` is true.
struct HostTask {
  Phase phase = Phase::read;
  std::atomic<bool> done = false;
  std::optional<Span> span;

  void run_here(const std::function<void()>& work);
};

/// The reads and writes that a pass has under way. The destructor waits for them.
class HostTasks final : public Interface {
 public:
  explicit HostTasks(Executor& executor) : executor_(executor) {}
  ~HostTasks() override;

  /// If the work throws, the task is never done, and `wait` throws instead.
  void start(HostTask& task, std::function<void()> work);

  /// Returns when a task has ended since the last call, or after the timeout.
  void wait(std::chrono::microseconds timeout);

 private:
  void run(HostTask& task, const std::function<void()>& work);

  Executor& executor_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Index running_ = 0;
  std::unique_ptr<platform::Wakeup> news_ = platform::make_wakeup();
  std::exception_ptr failure_;
};

}  // namespace refocal
