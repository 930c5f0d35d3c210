#include "engine/runtime/host_tasks.hpp"

#include "engine/backends/cuda/marker.hpp"
#include "engine/core/clock.hpp"

namespace refocal {

void HostTask::run_here(const std::function<void()>& work) {
  static std::atomic<Index> threads = 0;
  thread_local const Index thread = threads++;
  const cuda::Marker marker(phase == Phase::read ? "read" : "write");
  const double begin = now();
  work();
  span = {.phase = phase, .begin = begin, .end = now(), .thread = thread};
  done = true;
}

HostTasks::~HostTasks() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running_ == 0; });
}

void HostTasks::start(HostTask& task, std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  executor_.submit([this, &task, moved = std::move(work)] { run(task, moved); });
  ++running_;
}

void HostTasks::run(HostTask& task, const std::function<void()>& work) {
  std::exception_ptr failure;
  try {
    task.run_here(work);
  } catch (...) {
    failure = std::current_exception();
  }
  // Notifying under the lock keeps the destructor from finishing while this still uses the object.
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = std::move(failure);
  --running_;
  news_->signal();
  changed_.notify_all();
}

void HostTasks::wait(std::chrono::microseconds timeout) {
  news_->wait(timeout);
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace refocal
