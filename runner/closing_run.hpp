#pragma once

#include <future>

#include "engine/engine.hpp"
#include "engine/live/live_job.hpp"
#include "runner/kept_frames.hpp"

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

  /// These do as LiveJob's, for the ending's results. Once the frames for a tail have filled their disk, `push` throws
  /// RunError. The stream can still be closed, and then gives the results of the frames that were kept.
  Index push(const void* frames, Index count, double seconds, MemoryKind kind);
  LiveJob::State wait(double seconds);
  [[nodiscard]] std::vector<Interval> ready() const;
  void take(std::size_t result, Index count, void* to, MemoryKind kind);
  [[nodiscard]] bool is_finished() const;

  [[nodiscard]] bool has_tail() const { return std::ranges::any_of(ending_->kept, &Ending::Kept::is_for_tail); }
  /// Null unless the run is over, and has made this result.
  [[nodiscard]] const Result* result(std::size_t index) const;
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// The warning that says so, if the run had to go without the last frames. Otherwise it is empty.
  [[nodiscard]] std::string loss() const;

 private:
  struct Outcome {
    std::map<std::size_t, Result> results;
    std::vector<std::string> warnings;
    std::string loss;
    /// Why a result is missing. It is thrown once the others have been taken.
    std::exception_ptr failure;
  };

  /// Waits for the job, and returns nothing once the run has taken over.
  std::optional<LiveJob::State> wait_for_job(double seconds);
  /// What fails in here has lost frames or results, so it fails every later call too.
  void guarded(const std::function<void()>& work);
  /// `shortfall` is the job's error if it has ended too soon.
  void begin(const std::exception_ptr& shortfall);
  /// Makes the wanted results from all frames, or from as many as the disk has room for.
  Outcome fit_to_disk(const std::vector<std::size_t>& wanted, bool is_cut_short, const std::exception_ptr& shortfall);
  /// Makes as many of the wanted results as the frames allow.
  Outcome salvage(const std::vector<std::size_t>& wanted, const KeptFrames::Start& kept,
                  const std::exception_ptr& shortfall);
  Outcome run(Index frames, const std::vector<std::size_t>& wanted,
              const std::vector<std::shared_ptr<Source>>& frames_kept);
  /// Throws unless the disk can take these scratch files, and those of the outputs that the memory cannot hold.
  void require_room(Index scratch_bytes, const Graph& graph) const;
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
  /// It guards the kept frames and the failure.
  std::mutex keeping_;
  KeptFrames kept_;
  std::exception_ptr failure_;
  std::atomic<bool> is_abandoned_ = false;
  std::future<Outcome> running_;

  /// It guards what follows, as any thread may ask what is ready.
  mutable std::mutex mutex_;
  std::optional<Outcome> outcome_;
  Shape taken_;
};

}  // namespace refocal
