#include "apps/refocal/console.hpp"
#include "apps/refocal/progress_bar.hpp"
#include "apps/refocal/summary.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/platform.hpp"
#include "io/hdf5/reader.hpp"
#include "io/resume/resumable_result.hpp"
#include "stages/fronts/readings.hpp"
#include "stages/fronts/report.hpp"

namespace refocal::app {
namespace {

/// For librefocal: a line on stdout, "DONE TOTAL", whenever another chunk is done.
class ProgressLines final : public Monitor {
 public:
  void progress(Index chunks_done, Index chunks) override {
    poll_interrupt();
    if (std::exchange(said_, chunks_done) != chunks_done) say(text("{} {}", chunks_done, chunks));
  }

 private:
  Index said_ = 0;
};

Outcome run_to_the_end(Job& job, Request& request, ResumableResult& result, const RunArguments& arguments) {
  Outcome outcome{result.address()};
  {
    ProgressLines lines;
    ProgressBar bar(request.source->spec().bytes(), job.plan().chunks(),
                    !arguments.quiet && platform::is_terminal(stderr));
    outcome.report = job.run(request.lowering.sources(*request.source), result.sinks(),
                             arguments.progress_lines ? static_cast<Monitor&>(lines) : bar, result.keeper());
  }
  for (const std::string& warning : explain(outcome.report.findings, *request.source, {}, poll_interrupt)) {
    tell("warning: " + request.lowering.warnings.emplace_back(warning));
  }
  poll_interrupt();
  const double finished = now();
  outcome.readings = result.commit();
  outcome.sync_seconds = now() - finished;
  return outcome;
}

/// A failure's message also says what was saved.
Outcome run_or_save(Job& job, Request& request, ResumableResult& result, const RunArguments& arguments) {
  const auto with_advice = [&](const std::exception& error) -> std::string {
    const Index saved = result.save();
    if (saved == 0) return error.what();
    return text("{}. {} of {} chunks are saved, and --resume goes on from there", error.what(), saved,
                job.plan().chunks());
  };
  try {
    return run_to_the_end(job, request, result, arguments);
  } catch (const Interrupted& error) {
    throw Interrupted(with_advice(error));
  } catch (const RunError& error) {
    throw RunError(with_advice(error));
  }
}

}  // namespace

void run(const RunArguments& arguments) {
  Request request(arguments);
  platform::catch_interrupts();
  const OutputRules rules{arguments.force, !arguments.no_sync, request.files};
  ResumableResult result(Address::parse(arguments.output), rules,
                         {arguments.resume, arguments.checkpoint, request.settings.scratch}, request.identity);
  std::optional<PngFile> picture;
  if (arguments.preview && !(result.is_complete() && std::filesystem::exists(*arguments.preview))) {
    picture.emplace(*arguments.preview, rules);
    if (picture->target() == result.target()) throw InputError("--preview names the output file");
    if (request.lowering.spec().elements() == 0)
      throw InputError("the result is empty, so --preview has nothing to picture");
  }

  Engine engine(request.settings);
  const Plan plan = result.plan(request.lowering.graph, engine.limits_for(request.lowering.graph, request.settings));
  Outcome outcome{result.address()};
  outcome.report.chunks_skipped = plan.chunks();
  if (!result.is_complete()) {
    Job job = engine.prepare(plan, request.settings);
    result.begin(plan, request.lowering.axes, Readings(request.lowering).all());
    for (const std::string& notice : result.notices()) request.lowering.warnings.push_back(notice);
    request.tell_caveats(engine, arguments.quiet);
    outcome = run_or_save(job, request, result, arguments);
  }
  // With the result in place, it is too late to end as interrupted.
  if (picture) picture->commit(render(*hdf5::open_source(result.address()), {}, [] {}, request.lowering.axes));

  if (arguments.json) {
    say_json(request, engine, plan, &outcome);
  } else if (!arguments.quiet) {
    result.is_complete() ? say(text("{} is complete already.", result.address().describe()))
                         : say_summary(request, engine, plan, outcome);
  }
}

}  // namespace refocal::app
