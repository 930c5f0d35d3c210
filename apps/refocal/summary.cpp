#include "apps/refocal/summary.hpp"

#include <nlohmann/json.hpp>

#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"

namespace refocal::app {
namespace {

/// A few values, or the range of many.
std::string outline(const Reading& reading) {
  constexpr std::size_t kMostShown = 4;
  std::vector<std::string> shown;
  double low = reading.values.front();
  double high = low;
  for (const double value : reading.values) {
    if (shown.size() < kMostShown) shown.push_back(text("{:.5g}", value));
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  if (reading.values.size() <= kMostShown) return text("{} {}", join(shown), reading.unit);
  return text("{} values from {:.5g} to {:.5g} {}", reading.values.size(), low, high, reading.unit);
}

}  // namespace

std::string format_rate(Index bytes, double seconds) {
  const double rate = static_cast<double>(bytes) / seconds;
  return rate >= 1e9 ? text("{:.1f} GB/s", rate / 1e9) : text("{:.1f} MB/s", rate / 1e6);
}

void say_summary(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome) {
  const RunReport& report = outcome.report;
  const double seconds = report.seconds + outcome.sync_seconds;
  const Phase busiest = report.busiest_phase();
  const bool by_sync = outcome.sync_seconds > report.busy(busiest);
  say(text("Wrote {}, {}, in {:.2f} s: {}.", outcome.output.describe(), request.lowering.spec().describe(), seconds,
           report.chunks_skipped > 0 ? text("resumed after {}", counted(report.chunks_skipped, "chunk"))
                                     : format_rate(request.source->spec().bytes(), seconds) + " of input"));
  say(text("{} ({}), {}, {}, {}. Limited by {}, {:.0f}% of the time.", engine.device().id(),
           engine.device().description(), counted(plan.streams(), "stream"), counted(plan.chunks(), "chunk"),
           counted(std::ssize(plan.passes), "pass", "passes"), by_sync ? "the sync to disk" : name_of(busiest),
           100 * std::max(outcome.sync_seconds, report.busy(busiest)) / seconds));
  for (const Reading& reading : outcome.readings) {
    if (!reading.values.empty()) say(text("Found {}: {}.", reading.name, outline(reading)));
  }
}

Json describe_run(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome) {
  Json json = describe_plan(request.lowering, engine, plan);
  json["output"] = outcome.output.describe();
  json["resumed_chunks"] = outcome.report.chunks_skipped;
  add_times(json, outcome.report);
  add_readings(json, outcome.readings);
  json["seconds"] = outcome.report.seconds + outcome.sync_seconds;
  json["busy_seconds"]["sync"] = outcome.sync_seconds;
  return json;
}

}  // namespace refocal::app
