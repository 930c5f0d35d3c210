#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <vector>

#include "engine/planner/planner.hpp"
#include "engine/runtime/checkpoint_store.hpp"
#include "engine/runtime/endpoint.hpp"
#include "engine/runtime/monitor.hpp"
#include "engine/runtime/worker.hpp"

namespace refocal {

struct PassBindings;

struct RunReport {
  double seconds = 0;
  /// For how long at least one chunk was in each phase, indexed by Phase.
  std::array<double, kPhases.size()> busy_seconds{};
  Diagnostics diagnostics;
  /// How many chunks an earlier process had already done.
  Index chunks_skipped = 0;

  [[nodiscard]] double busy(Phase phase) const { return busy_seconds.at(static_cast<std::size_t>(phase)); }
  [[nodiscard]] Phase busiest_phase() const;
};

/// A plan made ready on its devices. It can run many times, after a failure too, and must not outlive the workspaces.
class Job {
 public:
  Job(Plan plan, Workspace& workspace, std::filesystem::path scratch_folder);
  /// Takes one workspace for each device that the plan was made for. They share an executor.
  Job(Plan plan, const std::vector<Workspace*>& workspaces, std::filesystem::path scratch_folder);

  [[nodiscard]] const Plan& plan() const { return plan_; }

  /// Takes one source for each of the graph's inputs, and one sink for each of its outputs.
  RunReport run(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor);
  RunReport run(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor,
                CheckpointStore& checkpoints);
  RunReport run(Source& source, Sink& sink);

  /// Runs each pass for its share of this time, and gives the seconds that the whole job would take at those rates.
  /// What the sinks get is of no use.
  double sample(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor, double seconds);

 private:
  /// Runs a pass from `place` up to the chunk `end`, and moves `place` along.
  void finish_pass(const PassBindings& bindings, Monitor& monitor, CheckpointStore& checkpoints, Checkpoint& place,
                   Index end);

  /// What a run noticed before it failed must not be reported by the next.
  void forget_diagnostics();

  bool unfinished_ = false;
  Plan plan_;
  std::filesystem::path scratch_folder_;
  /// Each pass has a list of workers, which is no longer than its number of chunks.
  std::vector<std::vector<Worker>> workers_;
};

}  // namespace refocal
