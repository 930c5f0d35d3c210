#pragma once

#include <deque>

#include "engine/live/frame_ring.hpp"
#include "engine/runtime/job.hpp"

namespace refocal {

/// Decides which frames each pass of a LivePlan takes next, and enqueues them. Only one thread may use it at a time,
/// and that thread's device must be active.
class LiveScheduler final : public Interface {
 public:
  /// A chunk between its launch and the event that ends it.
  struct Flight {
    std::size_t pass = 0;
    Event* done = nullptr;
    /// Its frames, if it is the last of the chunks that they are cut into.
    std::optional<Interval> completes;
  };

  /// Runs the opening, which reads `sources`: one for each of the graph's inputs after the first.
  LiveScheduler(LivePlan plan, Device& device, Executor& executor, const std::vector<Source*>& sources,
                const std::filesystem::path& scratch_folder, Monitor& monitor);
  ~LiveScheduler() override;

  [[nodiscard]] const LivePlan& plan() const { return plan_; }
  [[nodiscard]] FrameRing& input() { return rings_.at(plan_.flow.graph.inputs.front()); }
  [[nodiscard]] const FrameRing& output(std::size_t index) const { return rings_.at(plan_.flow.graph.outputs[index]); }

  /// How many more frames the input's ring has room for.
  [[nodiscard]] Index room_for_input() const;
  /// The frames of an output that the caller has not taken.
  [[nodiscard]] Interval untaken(std::size_t index) const;
  void take(std::size_t output, Index frames) { taken_[output] += frames; }
  void release(std::size_t output) { taken_[output] = kUnlimited; }

  /// Enqueues all that has its frames, room for its results and a turn on a stream.
  void launch_ready();
  /// Null if nothing is under way.
  [[nodiscard]] const Flight* oldest_flight() const { return flights_.empty() ? nullptr : &flights_.front(); }
  /// Waits for a flight, and adds a total's part to the rest. Other threads may use the scheduler meanwhile.
  void await(const Flight& flight);
  /// Ends the oldest flight, which has been awaited.
  void retire();

  /// One of the plan's later jobs that can run now.
  [[nodiscard]] std::optional<std::size_t> ready_job() const;
  /// Other threads may use the scheduler meanwhile, but not launch.
  void run_job(std::size_t index, Monitor& monitor);
  void retire_job(std::size_t index);

  /// Whether every output has been written to its end.
  [[nodiscard]] bool is_complete() const;
  /// Whether every head has picked all its frames.
  [[nodiscard]] bool has_all_heads() const;
  /// Names a head or a total that the stream ended too soon for. It is empty if there is none.
  [[nodiscard]] std::string starved_step() const;
  /// What the steps have noticed. Nothing may be under way.
  Diagnostics conclude();
  [[nodiscard]] Index chunks() const { return launched_; }

 private:
  struct Lane;

  Diagnostics run_once(Job& job, const OnceJob& planned, const std::vector<Source*>& sources, Monitor& monitor);
  void mark_complete(const std::vector<ArrayId>& arrays);
  void make_ring(ArrayId array);
  [[nodiscard]] Index room_in(ArrayId array, Index produced) const;
  void note_if_finished(Lane& lane);
  [[nodiscard]] Index frames_to_start(const Lane& lane) const;
  bool launch_next(std::size_t pass);
  [[nodiscard]] Chunk next_chunk(const Lane& lane) const;

  LivePlan plan_;
  Device& device_;
  std::map<ArrayId, FrameRing> rings_;
  Workspace workspace_;
  Workspace later_workspace_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  /// Each becomes null when it has run.
  std::vector<std::unique_ptr<Job>> later_;
  Shape taken_;
  std::deque<Flight> flights_;
  Index launched_ = 0;
  /// For each stream: the pass and the part of its domain whose loop-invariant arrays are there.
  std::vector<std::pair<std::size_t, Region>> invariants_;
  Diagnostics diagnostics_;
};

}  // namespace refocal
