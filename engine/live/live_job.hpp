#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/live/live_scheduler.hpp"

namespace refocal {

/// The stream has been closed before a head had all its frames, or a total any.
class EndedTooSoon : public InputError {
 public:
  using InputError::InputError;
};

/// Stops a run once another thread has set the flag.
class StopWhen final : public Monitor {
 public:
  explicit StopWhen(const std::atomic<bool>& flag) : flag_(flag) {}

  void progress(Index /*chunks_done*/, Index /*chunks*/) override {
    if (flag_) throw Interrupted();
  }

 private:
  const std::atomic<bool>& flag_;
};

/// A plan that runs on frames as they come, on a thread of its own. One thread may push and close while another waits
/// and takes. Nothing else may use the device while it has work.
class LiveJob final : public Interface {
 public:
  enum class State : std::uint8_t {
    ready,    ///< There are results to take.
    working,  ///< There will be results, or the end, with no further frames.
    idle,     ///< Nothing comes until more frames do.
    finished  ///< It has been closed, and all results have been taken.
  };

  /// Takes what LiveScheduler does.
  LiveJob(LivePlan plan, Device& device, Executor& executor, const std::vector<Source*>& sources,
          const std::filesystem::path& scratch_folder, Monitor& monitor);
  /// Waits for the chunks that are under way, and drops the rest.
  ~LiveJob() override;

  [[nodiscard]] const LivePlan& plan() const { return scheduler_.plan(); }

  /// Copies dense frames in, and returns how many: all, unless it has waited this long for room. It does not wait for
  /// results that this same thread must take. Throws InputError once closed, and else what stopped the stream.
  Index push(const void* frames, Index count, double seconds, MemoryKind kind = MemoryKind::pageable);
  /// Says that no more frames come.
  void close();

  /// Waits this long at most, while the state is `working`, or `idle` with another thread to push. Throws what
  /// stopped the stream, once the results before that have been taken.
  State wait(double seconds);
  /// For each of the graph's outputs, the frames that can be taken. One that is not endless counts as one frame.
  [[nodiscard]] std::vector<Interval> ready() const;
  /// Copies the first of those out, densely, or drops them if `to` is null.
  void take(std::size_t output, Index count, void* to, MemoryKind kind = MemoryKind::pageable);
  /// Says that no more of an output will be taken, so that its frames wait for nothing.
  void release(std::size_t output);

  [[nodiscard]] bool has_all_heads() const;
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] Index frames_pushed() const;
  [[nodiscard]] Index chunks() const;
  /// It is empty until the stream has been closed and its last chunk is done.
  [[nodiscard]] Diagnostics diagnostics() const;

 private:
  /// One of the caller's two ends, with a queue of its own for copies to or from the device.
  struct Side {
    std::mutex mutex;
    std::unique_ptr<Event> copied;
    std::unique_ptr<Stream> stream;
    /// The last thread to use it.
    std::thread::id user;
  };

  using Lock = std::unique_lock<std::mutex>;

  void work() noexcept;
  /// Does the next thing that there is to do, and returns false once the stream is over.
  bool advance(Lock& lock);
  void conclude();
  void announce(bool may_launch = false);
  /// Waits for `is_over`, but not for what only this thread could do at the other side once the job is idle.
  template <class Predicate>
  void wait_on(const Side& other, Lock& lock, double deadline, const Predicate& is_over);
  void copy(Side& side, const Runs& runs, const std::byte* from, std::byte* to, bool on_device);
  [[nodiscard]] bool has_results() const;

  Device& device_;
  Executor& executor_;
  LiveScheduler scheduler_;
  Side pushing_;
  /// When the last push returned. The pushing side's mutex guards it.
  double last_push_ = 0;
  Side pulling_;

  /// It guards the scheduler and all below.
  mutable std::mutex mutex_;
  std::condition_variable worker_wakes_;
  std::condition_variable caller_wakes_;
  /// Whether the worker has found nothing to do since the caller last pushed, closed or took.
  bool is_idle_ = false;
  bool is_over_ = false;
  std::atomic<bool> is_abandoned_ = false;
  Index pushed_ = 0;
  std::exception_ptr failure_;
  Diagnostics diagnostics_;
  std::thread worker_;
};

}  // namespace refocal
