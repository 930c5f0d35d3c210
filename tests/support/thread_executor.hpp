#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/core/executor.hpp"

namespace refocal::test {

/// TBB's twin on std::thread. ThreadSanitizer cannot see into the system's TBB, and reports races that are not there.
class ThreadExecutor final : public Executor {
 public:
  explicit ThreadExecutor(int threads);
  ~ThreadExecutor() override;

  [[nodiscard]] int threads() const override { return static_cast<int>(workers_.size()); }
  void submit(std::function<void()> task) override;
  void parallel_for(Index count, const std::function<void(Index)>& body) override;

 private:
  void work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool ending_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace refocal::test
