#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "api/caller_monitor.hpp"
#include "api/pinned_pool.hpp"
#include "engine/core/recent_cache.hpp"
#include "engine/engine.hpp"

namespace refocal::api {

/// An engine, and the jobs that it has planned lately. A thread uses them only while it holds a SharedEngineLock.
struct SharedEngine {
  static constexpr std::size_t kMaxJobs = 16;

  SharedEngine(const EngineSettings& settings, std::shared_ptr<PinnedPool> pool)
      : engine(settings), pinned_results(std::move(pool)) {}

  std::timed_mutex mutex;
  /// The thread that holds the mutex.
  std::atomic<std::thread::id> holder;
  Engine engine;
  /// The key is all that a job's plan and constants depend on.
  RecentCache<std::string, std::shared_ptr<Job>> jobs{kMaxJobs};
  /// All of a context's engines have the same pool, which needs no lock.
  std::shared_ptr<PinnedPool> pinned_results;
};

class SharedEngineLock final : public Interface {
 public:
  /// The monitor can cancel the wait. Throws InputError if this thread holds the lock already.
  SharedEngineLock(SharedEngine& shared, const CallerMonitor& monitor);
  ~SharedEngineLock() override;

 private:
  SharedEngine& shared_;
};

}  // namespace refocal::api
