#include "engine/runtime/job.hpp"

#include <map>
#include <numeric>
#include <utility>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/runtime/disk_space.hpp"
#include "engine/runtime/run_monitor.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/runtime/stores.hpp"

namespace refocal {
namespace {

std::vector<std::unique_ptr<Operation>> prepare_pass(const Pass& pass, Device& device) {
  std::vector<std::unique_ptr<Operation>> operations;
  if (pass.chunks == 0) return operations;
  for (const Node& node : pass.graph.nodes) operations.push_back(node.step->prepare(device));
  // The chunks that differ in shape: with a clipped halo, with a full one, and short along either cut.
  for (const Index chunk : {Index{0}, Index{1}, pass.sweep - 1, pass.chunks - pass.sweep, pass.chunks - 1}) {
    const Coverage coverage = cover(pass.graph, pass.chunk(std::min(chunk, pass.chunks - 1)));
    for (std::size_t node = 0; node < operations.size(); ++node) {
      if (!is_empty(coverage.nodes[node])) operations[node]->reserve(shape_of(coverage.nodes[node]));
    }
  }
  return operations;
}

template <class End>
std::map<ArrayId, End*> by_array(const Graph& graph, const std::vector<ArrayId>& arrays,
                                 const std::vector<End*>& ends) {
  REFOCAL_CHECK(arrays.size() == ends.size());
  std::map<ArrayId, End*> found;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    REFOCAL_CHECK(ends[i]->spec() == graph.arrays[arrays[i]]);
    found[arrays[i]] = ends[i];
  }
  return found;
}

/// Its files have no name, so nothing outlives the run.
class Forgetful final : public Keeper {
 public:
  explicit Forgetful(const std::filesystem::path& folder) : folder_(folder) {}

  std::shared_ptr<const platform::File> open(ArrayId /*array*/, Index bytes) override {
    return std::make_shared<const platform::File>(platform::File::scratch(folder_, bytes));
  }

 private:
  const std::filesystem::path& folder_;
};

/// Each array's source and sink during a run. An intermediate lasts from its first use to its last pass.
class Endpoints {
 public:
  Endpoints(const Plan& plan, const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Keeper& keeper)
      : plan_(plan),
        keeper_(keeper),
        sources_(by_array(plan.graph, plan.graph.inputs, sources)),
        sinks_(by_array(plan.graph, plan.graph.outputs, sinks)) {}

  PassBindings bind(const Pass& pass) {
    PassBindings bindings;
    for (const ArrayId array : pass.graph.inputs) {
      const Store* const store = store_of(array);
      bindings.sources.push_back(store != nullptr ? store->source.get() : sources_.at(array));
    }
    for (const ArrayId array : pass.graph.outputs) {
      const Store* const store = store_of(array);
      bindings.sinks.push_back(store != nullptr ? store->sink.get() : sinks_.at(array));
    }
    return bindings;
  }

  void end_pass(std::size_t pass) {
    for (const Intermediate& stored : plan_.intermediates) {
      if (stored.last_pass == pass && stores_.erase(stored.array) > 0 && stored.on_disk) keeper_.release(stored.array);
    }
  }

 private:
  /// Null for an array that only the caller has.
  const Store* store_of(ArrayId array) {
    const auto stored = std::ranges::find(plan_.intermediates, array, &Intermediate::array);
    if (stored == plan_.intermediates.end()) return nullptr;
    Store& store = stores_[array];
    if (store.source) return &store;
    const ArraySpec& spec = plan_.graph.arrays[array];
    store = stored->on_disk
                ? make_file_store({spec, keeper_.open(array, spec.bytes()), stored->written_tile, stored->read_tile})
                : make_memory_store(spec);
    if (sinks_.contains(array)) store.sink = make_tee(*sinks_[array], store.sink);
    return &store;
  }

  const Plan& plan_;
  Keeper& keeper_;
  std::map<ArrayId, Source*> sources_;
  std::map<ArrayId, Sink*> sinks_;
  std::map<ArrayId, Store> stores_;
};

/// Ends a pass once it has run for a time, and if possible has finished more chunks than it has under way.
class Stopwatch final : public Monitor {
 public:
  struct TimeIsUp : std::exception {};

  Stopwatch(Monitor& outer, const Pass& pass, double seconds) : outer_(outer), pass_(pass), seconds_(seconds) {}

  void progress(Index chunks_done, Index chunks) override {
    constexpr double kLongestOvertime = 3;
    outer_.progress(0, 1);
    const double elapsed = now() - start_;
    if (chunks_done > std::exchange(done_, chunks_done))
      estimate_ = elapsed * static_cast<double>(chunks) / static_cast<double>(chunks_done);
    const Index needed = elapsed < kLongestOvertime * seconds_ ? 2 * pass_.concurrency.ring : 1;
    if (elapsed >= seconds_ && chunks_done >= needed) throw TimeIsUp();
  }

  [[nodiscard]] double estimate() const { return estimate_; }

 private:
  Monitor& outer_;
  const Pass& pass_;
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
    : plan_(std::move(plan)), workspace_(workspace), scratch_folder_(std::move(scratch_folder)) {
  workspace_.device().activate();
  workspace_.device_memory(plan_.workspace.device);
  for (const Pass& pass : plan_.passes) operations_.push_back(prepare_pass(pass, workspace_.device()));
}

RunReport Job::run(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor) {
  require_disk_space({{"scratch files", scratch_folder_, plan_.scratch_file_bytes}});
  Forgetful keeper(scratch_folder_);
  return run(sources, sinks, monitor, keeper);
}

RunReport Job::run(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor,
                   Keeper& keeper) {
  const double began = now();
  workspace_.device().activate();
  if (std::exchange(unfinished_, true)) forget_findings();
  const Bookmark start = keeper.start();
  const Shape saved = chunks_saved(plan_, start);
  RunReport report{.findings = start.findings, .chunks_skipped = std::reduce(saved.begin(), saved.end())};
  RunMonitor run_monitor(monitor, plan_.chunks() - report.chunks_skipped);
  Endpoints endpoints(plan_, sources, sinks, keeper);
  sources.front()->keep_cells(plan_.kept_cells);

  for (std::size_t index = 0; index < plan_.passes.size(); ++index) {
    const Pass& pass = plan_.passes[index];
    run_monitor.skip(saved[index]);
    if (saved[index] < pass.chunks) {
      // A pass that only remakes what was in memory has been counted, and must not move the bookmark back.
      Forgetful deaf(scratch_folder_);
      const bool is_new = index >= start.pass;
      Bookmark place{index, saved[index], report.findings};
      finish_pass(endpoints.bind(pass), run_monitor, is_new ? keeper : deaf, place);
      if (is_new) report.findings = place.findings;
    }
    run_monitor.end_pass(pass.chunks);
    endpoints.end_pass(index);
  }
  unfinished_ = false;
  run_monitor.conclude(report.busy_seconds);
  report.seconds = now() - began;
  return report;
}

void Job::finish_pass(PassBindings bindings, Monitor& monitor, Keeper& keeper, Bookmark& place) {
  const Pass& pass = plan_.passes[place.pass];
  for (const auto& operation : operations_[place.pass]) bindings.operations.push_back(operation.get());
  // Steps tell what they noticed only when the streams are idle, so bookmarks lie between stretches.
  Stretch stretch{place.chunk, [&] { return keeper.wants_bookmark(); }};
  const auto take_stock = [&] {
    for (Operation* operation : bindings.operations) operation->conclude(place.findings);
    if (!place.findings.fault.empty()) throw RunError(place.findings.fault);
    place.chunk = stretch.done;
    keeper.note(stretch.done < pass.chunks ? place : Bookmark{place.pass + 1, 0, place.findings});
  };
  while (stretch.done < pass.chunks) {
    try {
      run_pass(pass, bindings, workspace_, monitor, stretch);
    } catch (...) {
      try {
        take_stock();
      } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
      }
      throw;
    }
    take_stock();
  }
}

double Job::sample(const std::vector<Source*>& sources, const std::vector<Sink*>& sinks, Monitor& monitor,
                   double seconds) {
  workspace_.device().activate();
  unfinished_ = true;
  Forgetful keeper(scratch_folder_);
  Endpoints endpoints(plan_, sources, sinks, keeper);
  sources.front()->keep_cells(plan_.kept_cells);
  double total = 0;
  for (std::size_t index = 0; index < plan_.passes.size(); ++index) {
    PassBindings bindings = endpoints.bind(plan_.passes[index]);
    for (const auto& operation : operations_[index]) bindings.operations.push_back(operation.get());
    Stopwatch stopwatch(monitor, plan_.passes[index], seconds / static_cast<double>(plan_.passes.size()));
    Stretch stretch{0, [] { return false; }};
    try {
      if (plan_.passes[index].chunks > 0) run_pass(plan_.passes[index], bindings, workspace_, stopwatch, stretch);
    } catch (const Stopwatch::TimeIsUp&) {  // NOLINT(bugprone-empty-catch): that is how a sample ends.
    }
    total += stopwatch.estimate();
    endpoints.end_pass(index);
  }
  return total;
}

void Job::forget_findings() {
  Findings forgotten;
  for (const auto& pass : operations_) {
    for (const auto& operation : pass) operation->conclude(forgotten);
  }
}

RunReport Job::run(Source& source, Sink& sink) {
  Monitor silent;
  return run({&source}, {&sink}, silent);
}

}  // namespace refocal
