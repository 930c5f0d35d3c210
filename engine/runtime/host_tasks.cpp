#include "engine/runtime/host_tasks.hpp"

#include "engine/core/clock.hpp"
#include "engine/cuda/marker.hpp"

namespace refocal {
namespace {

Span time_part(Phase phase, const std::function<void()>& part) {
  static std::atomic<Index> threads = 0;
  thread_local const Index thread = threads++;
  const cuda::Marker marker(phase == Phase::read ? "read" : "write");
  const double begin = now();
  part();
  return {.phase = phase, .begin = begin, .end = now(), .thread = thread};
}

}  // namespace

void HostTask::run_here(const std::function<void()>& work) {
  spans = {time_part(phase, work)};
  done = true;
}

void HostTasks::wait_for_all() noexcept {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return running_ == 0; });
}

void HostTasks::start(HostTask& task, std::vector<std::function<void()>> parts) {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  task.parts_left = parts.size();
  task.spans.reserve(parts.size());
  task.done = parts.empty();
  for (std::function<void()>& part : parts) {
    executor_.submit([this, &task, work = std::move(part)] { run(task, work); });
    ++running_;
  }
}

void HostTasks::run(HostTask& task, const std::function<void()>& part) {
  Span span;
  std::exception_ptr failure;
  try {
    span = time_part(task.phase, part);
  } catch (...) {
    failure = std::current_exception();
  }
  // Notifying under the lock keeps the destructor from finishing while this still uses the object.
  const std::lock_guard lock(mutex_);
  task.spans.push_back(span);
  const bool is_last = !failure && --task.parts_left == 0;
  if (is_last) task.done = true;
  if (!failure_) failure_ = std::move(failure);
  if (--running_ > 0 && !is_last && !failure_) return;
  news_ = true;
  changed_.notify_all();
}

void HostTasks::wait(std::chrono::microseconds timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return news_; });
  news_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace refocal
