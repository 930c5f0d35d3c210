#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "engine/core/executor.hpp"
#include "engine/runtime/monitor.hpp"

namespace refocal {

/// One read or write on the executor. The spans, one a part, may be read once `done` is true.
struct HostTask {
  Phase phase = Phase::read;
  std::atomic<bool> done = false;
  std::vector<Span> spans;
  std::size_t parts_left = 0;

  void run_here(const std::function<void()>& work);
};

/// The reads and writes that a pass has under way. The destructor waits for them.
class HostTasks final : public Interface {
 public:
  explicit HostTasks(Executor& executor) : executor_(executor) {}
  ~HostTasks() override { wait_for_all(); }

  /// The parts run side by side. If one throws, the task is never done, and `wait` throws instead.
  void start(HostTask& task, std::vector<std::function<void()>> parts);

  /// Returns when a task has ended since the last call, or after the timeout.
  void wait(std::chrono::microseconds timeout);

  /// Returns when none is running, whether or not one has failed.
  void wait_for_all() noexcept;

 private:
  void run(HostTask& task, const std::function<void()>& part);

  Executor& executor_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Index running_ = 0;
  bool news_ = false;
  std::exception_ptr failure_;
};

}  // namespace refocal
