#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "engine/core/executor.hpp"

namespace refocal {
namespace {

/// TBB applies the lowest of all limits in the process, so one executor's must not hold back another's.
constexpr int kLeastLimit = 255;

class TbbExecutor final : public Executor {
 public:
  // TBB counts on the caller as one worker, but ours only schedules: so allow one more, and reserve it no slot.
  explicit TbbExecutor(int threads)
      : limit_(tbb::global_control::max_allowed_parallelism, std::max({threads, available_threads(), kLeastLimit}) + 1),
        arena_(threads, 0) {}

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

std::unique_ptr<Executor> make_tbb_executor(int threads) { return std::make_unique<TbbExecutor>(threads); }

}  // namespace refocal
