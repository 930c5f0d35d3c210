#include "apps/refocal/summary.hpp"

#include <nlohmann/json.hpp>

#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "stages/fronts/report.hpp"

namespace refocal::app {

std::string format_rate(Index bytes, double seconds) {
  const double rate = static_cast<double>(bytes) / seconds;
  return rate >= 1e9 ? text("{:.1f} GB/s", rate / 1e9) : text("{:.1f} MB/s", rate / 1e6);
}

void say_summary(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome) {
  const RunReport& report = outcome.report;
  const double seconds = report.seconds + outcome.sync_seconds;
  const Phase busiest = report.busiest_phase();
  const bool by_sync = outcome.sync_seconds > report.busy(busiest);
  say(text("Wrote {}, {}, in {:.2f} s: {} of input.", outcome.output.describe(), request.lowering.spec().describe(),
           seconds, format_rate(request.source->spec().bytes(), seconds)));
  say(text("{} ({}), {}, {}, {}. Limited by {}, {:.0f}% of the time.", engine.device().id(),
           engine.device().description(), counted(plan.streams(), "stream"), counted(plan.chunks(), "chunk"),
           counted(std::ssize(plan.passes), "pass", "passes"), by_sync ? "the sync to disk" : name_of(busiest),
           100 * std::max(outcome.sync_seconds, report.busy(busiest)) / seconds));
}

void say_json(const Request& request, const Engine& engine, const Plan& plan, const Outcome* outcome) {
  Json json = describe_plan(request.lowering, engine, plan);
  if (outcome != nullptr) {
    json["output"] = outcome->output.describe();
    add_times(json, outcome->report);
    json["seconds"] = outcome->report.seconds + outcome->sync_seconds;
    json["busy_seconds"]["sync"] = outcome->sync_seconds;
  }
  say(to_text(json));
}

}  // namespace refocal::app
