#include "engine/runtime/host_tasks.hpp"

#include "engine/core/clock.hpp"

namespace refocal {

HostTasks::~HostTasks() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running_ == 0; });
}

void HostTasks::start(HostTask& task, std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  executor_.submit([this, &task, work = std::move(work)] {
    std::exception_ptr failure;
    try {
      task.begin = now();
      work();
      task.end = now();
      task.done = true;
    } catch (...) {
      failure = std::current_exception();
    }
    // Notifying under the lock keeps the destructor from finishing while this still uses the object.
    const std::lock_guard ending(mutex_);
    if (!failure_) failure_ = std::move(failure);
    --running_;
    news_ = true;
    changed_.notify_all();
  });
  ++running_;
}

void HostTasks::wait(std::chrono::microseconds timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return news_; });
  news_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace refocal
