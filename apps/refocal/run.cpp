#include "apps/refocal/console.hpp"
#include "apps/refocal/progress_bar.hpp"
#include "apps/refocal/summary.hpp"
#include "engine/core/clock.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/hdf5/reader.hpp"
#include "io/hdf5/result_file.hpp"

namespace refocal::app {
namespace {

/// Reads the input a second time, which a run without a NaN or Inf is so spared.
std::string explain_non_finite(Source& input) {
  const NonFiniteCensus census = count_non_finite(input, poll_interrupt);
  if (census.count == 0) return R"(values overflowed, and blanked whole frames; try precision = "double")";
  return text("the input has {} (NaN or Inf), the first at {}; focusing blanks each frame that has one",
              counted(census.count, "non-finite sample"), format_position(census.first));
}

RunReport run_with_progress(Job& job, Source& source, Sink& sink, bool quiet) {
  ProgressBar bar(source.spec().bytes(), !quiet && platform::is_terminal(stderr));
  return job.run({&source}, {&sink}, bar);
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
  Outcome outcome{result.address(), run_with_progress(job, *request.source, result.sink(), arguments.quiet)};
  poll_interrupt();
  const double finished = now();
  result.commit();
  outcome.sync_seconds = now() - finished;

  if (outcome.report.findings.spread_non_finite) {
    tell("warning: " + request.lowering.warnings.emplace_back(explain_non_finite(*request.source)));
  }
  if (picture) picture->commit(render(*hdf5::open_source(result.address()), {}, poll_interrupt));
  if (arguments.json) {
    say_json(request, engine, job.plan(), &outcome);
  } else if (!arguments.quiet) {
    say_summary(request, engine, job.plan(), outcome);
  }
}

}  // namespace refocal::app
