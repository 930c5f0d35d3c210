#include "engine/runtime/job.hpp"

#include <map>
#include <set>
#include <utility>

#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/runtime/scheduler.hpp"
#include "engine/runtime/stores.hpp"

namespace refocal {
namespace {

/// The time that any of the spans covers. They may come somewhat out of order.
class BusyTime {
 public:
  void add(double begin, double end) {
    constexpr std::size_t kMostWaiting = 1024;
    waiting_.emplace(begin, end);
    if (waiting_.size() > kMostWaiting) count_earliest();
  }

  double total() {
    while (!waiting_.empty()) count_earliest();
    return total_;
  }

 private:
  void count_earliest() {
    const auto [begin, end] = waiting_.extract(waiting_.begin()).value();
    total_ += std::max(0.0, end - std::max(begin, counted_until_));
    counted_until_ = std::max(counted_until_, end);
  }

  std::multiset<std::pair<double, double>> waiting_;
  double counted_until_ = 0;
  double total_ = 0;
};

/// Adds up busy times, and turns one pass's progress into the whole run's.
class RunMonitor final : public Monitor {
 public:
  RunMonitor(Monitor& outer, Index chunks) : outer_(outer), chunks_(chunks) {}

  void conclude(RunReport& report) { std::ranges::transform(busy_, report.busy_seconds.begin(), &BusyTime::total); }

  void end_pass(const Pass& pass) { earlier_chunks_ += pass.chunks; }

  void progress(Index chunks_done, Index /*chunks*/) override {
    outer_.progress(earlier_chunks_ + chunks_done, chunks_);
  }

  void span(const Span& span) override {
    busy_.at(static_cast<std::size_t>(span.phase)).add(span.begin, span.end);
    outer_.span({span.phase, earlier_chunks_ + span.chunk, span.stream, span.begin, span.end});
  }

 private:
  Monitor& outer_;
  Index chunks_;
  Index earlier_chunks_ = 0;
  std::array<BusyTime, kPhases.size()> busy_;
};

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
  const double start = now();
  workspace_.device().activate();
  std::map<ArrayId, Source*> source_of = by_array(plan_.graph, plan_.graph.inputs, sources);
  std::map<ArrayId, Sink*> sink_of = by_array(plan_.graph, plan_.graph.outputs, sinks);
  if (std::exchange(unfinished_, true)) forget_findings();
  std::map<ArrayId, Store> stores;
  RunReport report;
  RunMonitor run_monitor(monitor, plan_.chunks());

  for (std::size_t index = 0; index < plan_.passes.size(); ++index) {
    for (const auto& [array, first_pass, last_pass, on_disk] : plan_.intermediates) {
      if (last_pass < index) stores.erase(array);
      if (first_pass != index) continue;
      const ArraySpec& spec = plan_.graph.arrays[array];
      Store& store = stores[array] = on_disk ? make_file_store(spec, scratch_folder_) : make_memory_store(spec);
      if (sink_of.contains(array)) store.sink = make_tee(*sink_of[array], store.sink);
      source_of[array] = store.source.get();
      sink_of[array] = store.sink.get();
    }
    const Pass& pass = plan_.passes[index];
    PassBindings bindings;
    for (const ArrayId array : pass.graph.inputs) bindings.sources.push_back(source_of.at(array));
    for (const auto& operation : operations_[index]) bindings.operations.push_back(operation.get());
    for (const ArrayId array : pass.graph.outputs) bindings.sinks.push_back(sink_of.at(array));
    run_pass(pass, bindings, workspace_, run_monitor);
    run_monitor.end_pass(pass);
    for (Operation* operation : bindings.operations) operation->conclude(report.findings);
    if (!report.findings.fault.empty()) throw RunError(report.findings.fault);
  }
  unfinished_ = false;
  run_monitor.conclude(report);
  report.seconds = now() - start;
  return report;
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
