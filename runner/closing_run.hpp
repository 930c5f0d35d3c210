#pragma once

#include <future>

#include "engine/engine.hpp"
#include "engine/live/live_job.hpp"
#include "engine/runtime/spool.hpp"
#include "pipeline/ending.hpp"

namespace refocal {

/// Carries out a stream's Ending. It stands between the job and its caller: it keeps frames
/// while the job runs, and then runs what is left, on a thread of its own.
class ClosingRun final : public Interface {
 public:
  /// A result of that run.
  struct Result {
    Store store;
    std::vector<Axis> axes;
  };

  /// Copies the arrays that the pipeline streams. Throws InputError.
  ClosingRun(std::shared_ptr<Ending> ending, LiveJob& job, Engine& engine, EngineSettings settings, Monitor& monitor);
  ~ClosingRun() override;

  /// These do as LiveJob's, for the ending's results. Once the scratch file's disk is full, `push` throws RunError. The
  /// frames that were kept then give their results on closing, and the error comes again after those.
  Index push(const void* frames, Index count, double seconds, MemoryKind kind);
  LiveJob::State wait(double seconds);
  [[nodiscard]] std::vector<Interval> ready() const;
  void take(std::size_t result, Index count, void* to, MemoryKind kind);
  [[nodiscard]] bool is_finished() const;

  [[nodiscard]] bool has_tail() const { return std::ranges::any_of(ending_->kept, &Ending::Kept::is_for_tail); }
  /// Null unless the run is over, and has made this result.
  [[nodiscard]] const Result* result(std::size_t index) const;
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Outcome {
    std::map<std::size_t, Result> results;
    std::vector<std::string> warnings;
    /// Why a result is missing. It is thrown once the others have been taken.
    std::exception_ptr failure;
  };

  /// What the run is made from: this many of the stream's frames, as a source for each array that is kept, or null.
  struct KeptFrames {
    Index frames = 0;
    std::vector<std::shared_ptr<Source>> sources;
  };

  /// Waits for the job, and returns nothing once the run has taken over.
  std::optional<LiveJob::State> wait_for_job(double seconds);
  void keep_frames();
  KeptFrames read_back(bool is_cut_short);
  /// What fails in here has lost frames or results, so it fails every later call too.
  void guarded(const std::function<void()>& work);
  /// `shortfall` is the job's error if it has ended too soon.
  void begin(const std::exception_ptr& shortfall);
  /// Makes as many of the wanted results as the frames allow.
  Outcome salvage(const std::vector<std::size_t>& wanted, const KeptFrames& kept, const std::exception_ptr& shortfall);
  Outcome run(Index frames, const std::vector<std::size_t>& wanted,
              const std::vector<std::shared_ptr<Source>>& frames_kept);
  Store make_store(const ArraySpec& spec);
  Job prepare(const Graph& graph);
  [[nodiscard]] std::optional<std::size_t> axis_of(std::size_t result) const;
  [[nodiscard]] bool has_results() const;

  std::shared_ptr<Ending> ending_;
  LiveJob& job_;
  Engine& engine_;
  /// Its caps are what the job and the stores leave.
  EngineSettings settings_;
  std::filesystem::path scratch_folder_;
  /// What further stores may take.
  Index memory_left_;
  std::vector<Store> copies_;
  /// It guards the spools and the failure.
  std::mutex keeping_;
  /// One for each array that is kept, while it may be needed.
  std::vector<std::optional<Spool>> spools_;
  std::exception_ptr failure_;
  /// It is set before the flag, and then stays as it is.
  std::string why_not_kept_;
  std::atomic<bool> has_stopped_keeping_ = false;
  std::atomic<bool> is_abandoned_ = false;
  std::future<Outcome> running_;

  /// It guards what follows, as any thread may ask what is ready.
  mutable std::mutex mutex_;
  std::optional<Outcome> outcome_;
  Shape taken_;
};

}  // namespace refocal
