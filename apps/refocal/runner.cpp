#include "apps/refocal/runner.hpp"

#include <nlohmann/json.hpp>

#include "apps/refocal/console.hpp"
#include "apps/refocal/progress_bar.hpp"
#include "apps/refocal/summary.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/output_formats.hpp"
#include "io/run/lone_result.hpp"
#include "io/run/shared_result.hpp"
#include "io/trace_file.hpp"
#include "pipeline/stage.hpp"
#include "runner/readings.hpp"

namespace refocal::app {
namespace {

/// For librefocal: a line on stdout, "DONE TOTAL", whenever another chunk is done.
class ProgressLines final : public Monitor {
 public:
  void progress(Index chunks_done, Index chunks) override {
    poll_interrupt();
    if (std::exchange(said_, chunks_done) != chunks_done) say_progress(chunks_done, chunks);
  }

 private:
  Index said_ = 0;
};

/// Passes progress on, and spans to a trace if there is one. It stops the run when another rank has failed.
class Tracer final : public Monitor {
 public:
  Tracer(Monitor& display, Communicator& communicator, TraceFile* trace)
      : display_(display), communicator_(communicator), trace_(trace) {}

  void progress(Index chunks_done, Index chunks) override {
    communicator_.poll();
    display_.progress(chunks_done, chunks);
  }

  void span(const Span& span) override {
    if (trace_ != nullptr) trace_->add(span);
  }

 private:
  Monitor& display_;
  Communicator& communicator_;
  TraceFile* trace_;
};

bool is_named(const std::string& typed, const std::filesystem::path& target) {
  return OutputTarget(typed, {}, {}).path() == target;
}

/// What all ranks have noticed and been spared.
void add_other_ranks(RunReport& report, Communicator& communicator) {
  const Diagnostics own = std::exchange(report.diagnostics, {});
  for (const std::string_view name : counter_names()) report.diagnostics.add(name, communicator.sum(own.count(name)));
  report.chunks_skipped = communicator.sum(report.chunks_skipped);
}

Outcome run_to_the_end(Job& job, Request& request, RunResult& result, const RunArguments& arguments,
                       Communicator& communicator, TraceFile* trace) {
  Outcome outcome{result.addresses()};
  const std::vector<Source*> sources = request.lowering.sources(*request.source);
  {
    const Index shares = result.checkpoints().share().count;
    ProgressLines lines;
    ProgressBar bar(request.source->spec().bytes() / shares, ceil_div(job.plan().chunks(), shares),
                    !arguments.quiet && communicator.leads() && platform::is_terminal(stderr));
    Tracer tracer(arguments.progress_lines ? static_cast<Monitor&>(lines) : bar, communicator, trace);
    outcome.report = job.run(sources, result.sinks(), tracer, result.checkpoints());
  }
  const double waiting = now();
  add_other_ranks(outcome.report, communicator);
  outcome.report.seconds += now() - waiting;
  if (communicator.leads()) {
    for (const std::string& warning :
         explain(outcome.report, job.plan(), request.lowering, sources, {}, poll_interrupt))
      tell("warning: " + request.lowering.warnings.emplace_back(warning));
  }
  poll_interrupt();
  try {
    request.loader.check_unchanged();
  } catch (const RunError&) {
    result.discard();
    throw;
  }
  const double finished = now();
  outcome.readings = result.commit(poll_interrupt);
  outcome.sync_seconds = now() - finished;
  return outcome;
}

/// A failure's message also says what was saved.
Outcome run_or_save(Job& job, Request& request, RunResult& result, const RunArguments& arguments,
                    Communicator& communicator, TraceFile* trace) {
  const auto with_advice = [&](const std::exception& error) -> std::string {
    const Index saved = result.save();
    if (saved == 0) return error.what();
    if (arguments.shard || communicator.rank().count > 1)
      return text("{}. --resume goes on from what is saved", error.what());
    return text("{}. {} of {} chunks are saved, and --resume goes on from there", error.what(), saved,
                job.plan().chunks());
  };
  try {
    return run_to_the_end(job, request, result, arguments, communicator, trace);
  } catch (const Interrupted& error) {
    throw Interrupted(with_advice(error));
  } catch (const RunError& error) {
    throw RunError(with_advice(error));
  }
}

}  // namespace

Runner::Runner(const RunArguments& arguments, Communicator& communicator,
               const std::vector<std::filesystem::path>& spared)
    : arguments_(arguments),
      communicator_(communicator),
      recipe_(arguments),
      spared_(std::make_shared<const FileSet>(spared)) {}

Engine& Runner::engine() {
  if (engine_) return *engine_;
  EngineSettings settings = recipe_.pipeline.settings();
  settings.local_rank = communicator_.local_rank();
  if (!settings.threads) settings.threads = communicator_.cores();
  return engine_.emplace(settings);
}

std::unique_ptr<RunResult> Runner::open_result(const Request& request, const Address& output,
                                               const OutputRules& rules) {
  const OutputFormat& format = output_format_for(output.file);
  const std::optional<Scalar> precision = request.lowering.uniform_precision;
  ResultOrder order{output, request.content, arguments_.form};
  order.content.readings = Readings(request.lowering).all();
  if (arguments_.no_attributes) order.content.provenance.attributes_from.reset();
  request.loader.record(recipe_.document, format, output.file, order.content.provenance);
  const auto former = [this, &request, precision] {
    return request.loader.identify_as_format_1(recipe_.document, precision);
  };
  ResultRequest wanted{format,
                       std::move(order),
                       rules,
                       {arguments_.resume, arguments_.checkpoint, request.settings.scratch, former},
                       request.identity};
  if (!arguments_.shard && communicator_.rank().count == 1)
    return std::make_unique<LoneResult>(std::move(wanted), communicator_);
  return std::make_unique<SharedResult>(std::move(wanted), communicator_, arguments_.shard);
}

void Runner::tell_of_devices(Lowering& lowering) {
  const Index without_gpu = communicator_.sum(engine().why_no_gpu().empty() ? 0 : 1);
  if (without_gpu > 0 && without_gpu < communicator_.rank().count) {
    tell("warning: " + lowering.warnings.emplace_back(text("{} of {} ranks use the CPU; --device cuda would say why",
                                                           without_gpu, communicator_.rank().count)));
  }
  if (!arguments_.quiet && !std::exchange(has_told_device_, true)) tell_why_no_gpu(engine());
}

Json Runner::run(const TypedInput& input, const Address& output) {
  Request request(recipe_, input);
  Lowering& lowering = request.lowering;
  platform::catch_interrupts();
  OutputRules rules{arguments_.force, !arguments_.no_sync, request.loader.files(), spared_, request.loader.frames()};
  rules.inputs.push_back(recipe_.file);
  const std::unique_ptr<RunResult> opened = open_result(request, output, rules);
  RunResult& result = *opened;
  std::optional<PngFile> picture;
  if (arguments_.preview && communicator_.leads() &&
      !(result.is_complete() && std::filesystem::exists(*arguments_.preview))) {
    if (is_named(*arguments_.preview, result.target())) throw InputError("--preview names the output file");
    picture.emplace(*arguments_.preview, rules);
    if (lowering.result().spec.elements() == 0)
      throw InputError("the result is empty, so --preview has nothing to picture");
  }
  std::optional<TraceFile> trace;
  if (arguments_.trace && communicator_.leads() && !result.is_complete()) {
    if (is_named(*arguments_.trace, result.target()) || (picture && is_named(*arguments_.trace, picture->target())))
      throw InputError("--trace names a file that the run also writes");
    trace.emplace(*arguments_.trace, rules);
  }

  result.prepare_early();
  const Plan plan = result.plan(lowering.graph, engine().limits_for(lowering.graph, request.settings));
  Outcome outcome{result.addresses()};
  outcome.report.chunks_skipped = plan.chunks();
  if (!result.is_complete()) {
    Job job = engine().prepare(plan, request.settings);
    result.begin(plan);
    for (const std::string& notice : result.notices()) lowering.warnings.push_back(notice);
    request.tell_warnings();
    tell_of_devices(lowering);
    outcome = run_or_save(job, request, result, arguments_, communicator_, trace ? &*trace : nullptr);
  }
  outcome.ranks = communicator_.rank().count;
  outcome.shard = arguments_.shard;
  if (trace) trace->commit();
  if (picture) {
    // With the result in place, it is too late to end as interrupted.
    const Input written = open_input(result.address());
    const bool has_its_shape = written.source->spec().rank() == lowering.result().axes.size();
    const View view{.shading = {.unit = unit_at(written.address)}};
    picture->commit(render(*written.source, view, [] {}, has_its_shape ? lowering.result().axes : written.axes));
  }
  if (!arguments_.json && !arguments_.quiet) {
    result.is_complete() ? say(text("{} is complete already.", result.address().describe()))
                         : say_summary(request, engine(), plan, outcome, arguments_.form);
  }
  return describe_run(request, engine(), plan, outcome);
}

}  // namespace refocal::app
