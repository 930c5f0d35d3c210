#include "apps/refocal/console.hpp"
#include "apps/refocal/progress_bar.hpp"
#include "apps/refocal/summary.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/result_file.hpp"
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

RunReport run_with_progress(Job& job, const Request& request, const std::vector<Sink*>& sinks,
                            const RunArguments& arguments) {
  ProgressLines lines;
  ProgressBar bar(request.source->spec().bytes(), !arguments.quiet && platform::is_terminal(stderr));
  return job.run(request.lowering.sources(*request.source), sinks,
                 arguments.progress_lines ? static_cast<Monitor&>(lines) : bar);
}

}  // namespace

void run(const RunArguments& arguments) {
  Request request(arguments);
  platform::catch_interrupts();
  const OutputRules rules{arguments.force, !arguments.no_sync, request.files};
  hdf5::ResultFile result(Address::parse(arguments.output), request.lowering.spec(), rules);
  std::optional<PngFile> picture;
  if (arguments.preview) {
    picture.emplace(*arguments.preview, rules);
    if (picture->target() == result.target()) throw InputError("--preview names the output file");
    if (request.lowering.spec().elements() == 0)
      throw InputError("the result is empty, so --preview has nothing to picture");
  }
  if (!request.settings.scratch) request.settings.scratch = result.target().parent_path();

  Engine engine(request.settings);
  Job job = engine.prepare(request.lowering.graph, request.settings);
  request.tell_caveats(engine, arguments.quiet);
  Readings readings(request.lowering);
  Outcome outcome{result.address(), run_with_progress(job, request, readings.sinks(result.sink()), arguments),
                  readings.all()};
  for (const std::string& warning : explain(outcome.report.findings, *request.source, {}, poll_interrupt)) {
    tell("warning: " + request.lowering.warnings.emplace_back(warning));
  }
  poll_interrupt();
  const double finished = now();
  result.commit(request.lowering.axes, outcome.readings);
  outcome.sync_seconds = now() - finished;

  // With the result in place, it is too late to end as interrupted.
  if (picture) picture->commit(render(*hdf5::open_source(result.address()), {}, [] {}, request.lowering.axes));
  if (arguments.json) {
    say_json(request, engine, job.plan(), &outcome);
  } else if (!arguments.quiet) {
    say_summary(request, engine, job.plan(), outcome);
  }
}

}  // namespace refocal::app
