#include "engine/platform/tbb_executor.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "engine/core/error.hpp"
#include "engine/core/executor.hpp"
#include "engine/platform/process_limits.hpp"

namespace refocal {
namespace {

/// TBB applies the lowest of all limits in the process, so one executor's must not hold back another's.
constexpr int kMinLimit = 255;

/// TBB ends the process if it cannot start a worker, so it is asked for no more than the limits allow.
int affordable_threads(int wanted) {
  static std::mutex mutex;
  // All executors share TBB's workers, which last as long as the process.
  static int granted = 0;
  const std::lock_guard lock(mutex);
  if (wanted <= granted) return wanted;
  int more = wanted - granted;
  // Most of a limited address space is for the data.
  if (const std::optional<Index> left = platform::address_space_left()) {
    while (more > 0 && platform::address_space_left(more) < *left / 4 * 3) more = more * 7 / 8;
    // With so few addresses left, one more thread's malloc arena would take them all.
    if (*left < 512 * kMiB) platform::share_malloc_arenas();
    more = std::max(more, 1 - granted);
  }
  // CUDA and a result's writers start threads too. Near the limit, so may the user's other processes.
  constexpr int kSpareThreads = 8;
  const int startable = platform::count_startable_threads(more + kSpareThreads);
  granted += startable == more + kSpareThreads ? more : std::min(more, (startable + 1) / 2);
  if (granted == 0) throw RunError("cannot start a thread; raise the limit on processes or memory, ulimit -u or -v");
  return granted;
}

/// Wine can crash if a thread ends just as its process does. TBB leaves its workers asleep at the exit while an arena
/// lasts, and task_scheduler_handle, which is meant for that, is newer than the TBB of some MATLABs.
void keep_workers_through_exit() {
  static auto* const arena = new tbb::task_arena(1);
  arena->initialize();
}

class TbbExecutor final : public Executor {
 public:
  // TBB counts on the caller as one worker, but ours only schedules: so allow one more, and reserve it no slot.
  explicit TbbExecutor(int threads)
      : limit_(tbb::global_control::max_allowed_parallelism, std::max({threads, available_threads(), kMinLimit}) + 1),
        arena_(threads, 0) {
    keep_workers_through_exit();
  }

  [[nodiscard]] int threads() const override { return arena_.max_concurrency(); }

  void submit(std::function<void()> task) override { arena_.enqueue(std::move(task)); }

  void parallel_for(Index count, const std::function<void(Index)>& body) override {
    if (count == 1) return body(0);
    // No exception may cross TBB, whose C++ runtime is not librefocal's.
    std::atomic<bool> failed = false;
    std::exception_ptr failure;
    const auto guarded = [&](Index index) {
      try {
        if (!failed) body(index);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    };
    // Without isolation, a thread that waits here could take up another chunk and hold this one back.
    arena_.execute([&] { tbb::this_task_arena::isolate([&] { tbb::parallel_for(Index{0}, count, guarded); }); });
    if (failure) std::rethrow_exception(failure);
  }

 private:
  tbb::global_control limit_;
  tbb::task_arena arena_;
};

}  // namespace

int available_threads() { return tbb::info::default_concurrency(); }

std::unique_ptr<Executor> make_tbb_executor(int threads) {
  return std::make_unique<TbbExecutor>(affordable_threads(threads));
}

}  // namespace refocal
