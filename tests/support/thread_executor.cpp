#include "tests/support/thread_executor.hpp"

#include <future>

namespace refocal::test {

ThreadExecutor::ThreadExecutor(int threads) : workers_(threads) {
  for (std::jthread& worker : workers_) worker = std::jthread([this] { work(); });
}

ThreadExecutor::~ThreadExecutor() {
  const std::lock_guard lock(mutex_);
  ending_ = true;
  changed_.notify_all();
}

void ThreadExecutor::submit(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  changed_.notify_one();
}

/// On the caller and one thread of its own, so that it can be nested to any depth.
void ThreadExecutor::parallel_for(Index count, const std::function<void(Index)>& body) {
  const auto every_other = [&](Index first) {
    for (Index index = first; index < count; index += 2) body(index);
  };
  if (count < 2) return every_other(0);
  std::future<void> odd = std::async(std::launch::async, every_other, 1);
  every_other(0);
  odd.get();
}

void ThreadExecutor::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return ending_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace refocal::test
