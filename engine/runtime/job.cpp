#include "engine/runtime/job.hpp"

#include <utility>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/runtime/disk_space.hpp"
#include "engine/runtime/endpoints.hpp"
#include "engine/runtime/run_monitor.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/runtime/set_up.hpp"

namespace refocal {
namespace {

Worker prepare_pass(const Pass& pass, Workspace& workspace, PreparedSteps& prepared) {
  Worker worker = make_worker(pass, workspace, prepared);
  // These chunks cover the shapes that occur: with a clipped halo, with a full one, and short along either cut.
  for (const Index chunk :
       {Index{0}, Index{1}, pass.invariant_reuse - 1, pass.chunks - pass.invariant_reuse, pass.chunks - 1})
    reserve_for(pass.cover(pass.chunk(std::min(chunk, pass.chunks - 1))).nodes, worker.operations);
  return worker;
}

void conclude_all(const std::vector<Worker>& workers, Diagnostics& diagnostics) {
  for (const auto& [workspace, operations] : workers) {
    workspace->device().activate();
    for (const auto& operation : operations) operation->conclude(diagnostics);
  }
}

/// A store that keeps no checkpoints. Its files have no name, so nothing outlives the run.
class TemporaryStore final : public CheckpointStore {
 public:
  explicit TemporaryStore(const std::filesystem::path& folder) : folder_(folder) {}

  std::shared_ptr<const platform::File> open(ArrayId /*array*/, Index bytes) override {
    return std::make_shared<const platform::File>(platform::File::scratch(folder_, bytes));
  }

 private:
  const std::filesystem::path& folder_;
};

/// Ends a pass once it has run for a time, and if possible has finished more chunks than it has under way.
class Stopwatch final : public Monitor {
 public:
  struct TimeIsUp : std::exception {};

  Stopwatch(Monitor& outer, Index under_way, double seconds)
      : outer_(outer), under_way_(under_way), seconds_(seconds) {}

  void progress(Index chunks_done, Index chunks) override {
    constexpr double kLongestOvertime = 3;
    outer_.progress(0, 1);
    const double elapsed = now() - start_;
    if (chunks_done > std::exchange(done_, chunks_done))
      estimate_ = elapsed * static_cast<double>(chunks) / static_cast<double>(chunks_done);
    const Index needed = elapsed < kLongestOvertime * seconds_ ? 2 * under_way_ : 1;
    if (elapsed >= seconds_ && chunks_done >= needed) throw TimeIsUp();
  }

  [[nodiscard]] double estimate() const { return estimate_; }

 private:
  Monitor& outer_;
  Index under_way_;
  double seconds_;
  double start_ = now();
  Index done_ = 0;
  double estimate_ = 0;
};

}  // namespace

Phase RunReport::busiest_phase() const {
  return std::ranges::max(kPhases, {}, [&](Phase phase) { return busy(phase); });
}

Job::Job(Plan plan, Workspace& workspace, std::filesystem::path scratch_folder)
    : Job(std::move(plan), std::vector{&workspace}, std::move(scratch_folder)) {}

Job::Job(Plan plan, const std::vector<Workspace*>& workspaces, std::filesystem::path scratch_folder)
    : plan_(std::move(plan)), scratch_folder_(std::move(scratch_folder)), workers_(plan_.passes.size()) {
  std::vector<const Pass*> passes;
  for (const Pass& pass : plan_.passes) passes.push_back(&pass);
  for (Workspace* const workspace : workspaces) {
    workspace->device().activate();
    workspace->device_memory(plan_.workspace.device);
    compile_steps(passes, *workspace);
    PreparedSteps prepared;
    for (std::size_t index = 0; index < plan_.passes.size(); ++index) {
      const Pass& pass = plan_.passes[index];
      if (std::ssize(workers_[index]) < pass.chunks)
        workers_[index].push_back(prepare_pass(pass, *workspace, prepared));
    }
  }
}

RunReport Job::run(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor) {
  require_disk_space({{"scratch files", scratch_folder_, plan_.scratch_file_bytes}});
  TemporaryStore checkpoints(scratch_folder_);
  return run(sources, sinks, monitor, checkpoints);
}

RunReport Job::run(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor,
                   CheckpointStore& checkpoints) {
  const double began = now();
  if (std::exchange(unfinished_, true)) forget_diagnostics();
  const Checkpoint start = checkpoints.start();
  const std::vector<Interval> left = chunks_left(plan_, checkpoints.share(), start);
  RunReport report{.diagnostics = start.diagnostics,
                   .chunks_skipped = chunks_spared(plan_, checkpoints.share(), start)};
  Index chunks = 0;
  for (const Interval& of_pass : left) chunks += of_pass.size;
  RunMonitor run_monitor(monitor, chunks);
  Endpoints endpoints(plan_, sources, sinks, checkpoints);

  for (std::size_t index = 0; index < plan_.passes.size(); ++index) {
    run_monitor.skip(left[index].begin);
    if (left[index].size > 0) {
      // A pass that only remakes what was in memory has been counted, and must not move the checkpoint back.
      TemporaryStore unrecorded(scratch_folder_);
      const bool is_new = index >= start.pass;
      Checkpoint place{index, left[index].begin, report.diagnostics};
      finish_pass(endpoints.bind(plan_.passes[index]), run_monitor, is_new ? checkpoints : unrecorded, place,
                  left[index].end());
      if (is_new) report.diagnostics = place.diagnostics;
    }
    run_monitor.end_pass(left[index].end());
    endpoints.end_pass(index);
  }
  unfinished_ = false;
  run_monitor.conclude(report.busy_seconds);
  report.seconds = now() - began;
  return report;
}

void Job::finish_pass(const PassBindings& bindings, Monitor& monitor, CheckpointStore& checkpoints, Checkpoint& place,
                      Index end) {
  // Steps report what they noticed only when the streams are idle, so a checkpoint ends a range of chunks.
  ChunkRange range{place.chunk, end, [&] { return checkpoints.wants_checkpoint(); }};
  const auto save_checkpoint = [&] {
    conclude_all(workers_[place.pass], place.diagnostics);
    if (!place.diagnostics.fault.empty()) throw RunError(place.diagnostics.fault);
    place.chunk = range.done;
    checkpoints.note(range.done < end ? place : Checkpoint{place.pass + 1, 0, place.diagnostics});
  };
  while (range.done < end) {
    try {
      run_pass(plan_.passes[place.pass], bindings, workers_[place.pass], monitor, range);
    } catch (...) {
      try {
        save_checkpoint();
      } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
      }
      throw;
    }
    save_checkpoint();
  }
}

double Job::sample(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor,
                   double seconds) {
  unfinished_ = true;
  TemporaryStore checkpoints(scratch_folder_);
  Endpoints endpoints(plan_, sources, sinks, checkpoints);
  double total = 0;
  for (std::size_t index = 0; index < plan_.passes.size(); ++index) {
    const Pass& pass = plan_.passes[index];
    Stopwatch stopwatch(monitor, std::ssize(workers_[index]) * pass.concurrency.ring,
                        seconds / static_cast<double>(plan_.passes.size()));
    ChunkRange range{0, pass.chunks, [] { return false; }};
    try {
      if (pass.chunks > 0) run_pass(pass, endpoints.bind(pass), workers_[index], stopwatch, range);
    } catch (const Stopwatch::TimeIsUp&) {  // NOLINT(bugprone-empty-catch): that is how a sample ends.
    }
    total += stopwatch.estimate();
    endpoints.end_pass(index);
  }
  return total;
}

void Job::forget_diagnostics() {
  Diagnostics forgotten;
  for (const std::vector<Worker>& workers : workers_) conclude_all(workers, forgotten);
}

RunReport Job::run(Source& source, Sink& sink) {
  Monitor silent;
  return run({&source}, {&sink}, silent);
}

}  // namespace refocal
