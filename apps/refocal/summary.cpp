#include "apps/refocal/summary.hpp"

#include <nlohmann/json.hpp>

#include "apps/refocal/console.hpp"
#include "engine/core/text.hpp"
#include "io/formats/hdf5/output/format.hpp"
#include "io/output_formats.hpp"

namespace refocal::app {
namespace {

/// A few values, or the range of many.
std::string outline(const Reading& reading) {
  constexpr std::size_t kMaxShown = 4;
  std::vector<std::string> shown;
  double low = reading.values.front();
  double high = low;
  for (const double value : reading.values) {
    if (shown.size() < kMaxShown) shown.push_back(text("{:.5g}", value));
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  const std::string unit = reading.unit.empty() ? "" : " " + reading.unit;
  if (reading.values.size() <= kMaxShown) return join(shown) + unit;
  return text("{} values from {:.5g} to {:.5g}{}", reading.values.size(), low, high, unit);
}

/// Reports and timelines have CUDA's names for the copies, which a summary's reader need not know.
std::string_view plain_name(Phase phase) {
  if (phase == Phase::upload) return "upload";
  return phase == Phase::download ? "download" : name_of(phase);
}

/// What to try when this phase dominates. Without a phase, it is the sync that does.
const char* next_step(std::optional<Phase> phase, const Request& request, const Engine& engine, const Plan& plan,
                      const ResultForm& form, bool may_take_parts) {
  if (!phase) return "write to a faster disk, or end the pipeline with a cast to a narrower type";
  const bool moves_files = phase == Phase::read || phase == Phase::write;
  if (moves_files && plan.scratch_file_bytes > request.source->spec().bytes() / 2)
    return "raise --host-memory, or name a faster disk with --scratch";
  switch (*phase) {
    case Phase::read:
      return request.source->chunk_layout().storage_chunk.empty()
                 ? "read from a faster disk, or select only what is needed"
                 : "store the input contiguous or with zstd, as a pipeline with no stage does";
    case Phase::upload: return "store the input in a narrower type, which the GPU then converts";
    case Phase::download: return "end the pipeline with a cast to a narrower type, or a reduce";
    case Phase::write:
      if (form.codec) return form.codec == Codec::gzip ? "use --compress zstd" : "leave out --compress";
      return may_take_parts ? "write several files at once, with --parts 16"
                            : "end the pipeline with a cast to a narrower type";
    case Phase::compute: break;
  }
  if (engine.device().backend() == Backend::cpu) return "use a GPU; refocal doctor checks for one";
  return request.lowering.precision == Scalar::float64 ? "use --precision single" : "try refocal tune";
}

}  // namespace

std::string format_rate(Index bytes, double seconds) {
  const double rate = static_cast<double>(bytes) / seconds;
  return rate >= 1e9 ? text("{:.1f} GB/s", rate / 1e9) : text("{:.1f} MB/s", rate / 1e6);
}

void say_summary(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome,
                 const ResultForm& form) {
  const RunReport& report = outcome.report;
  const double seconds = report.seconds + outcome.sync_seconds;
  const Phase busiest = report.busiest_phase();
  const bool by_sync = outcome.sync_seconds > report.busy(busiest);
  const Share share = outcome.shard.value_or(Share{});
  const std::string of_shard = outcome.shard ? text("shard {}/{} of ", share.number, share.count) : "";
  const std::string of_ranks = outcome.ranks > 1 ? text("{} ranks, the first on ", outcome.ranks) : "";
  say(text("Wrote {}{}, {}, in {:.2f} s: {}.", of_shard, outcome.outputs.front().describe(),
           request.lowering.result().spec.describe(), seconds,
           report.chunks_skipped > 0
               ? text("resumed after {}", counted(report.chunks_skipped, "chunk"))
               : format_rate(request.source->spec().bytes() / share.count, seconds) + " of input"));
  for (std::size_t i = 1; i < outcome.outputs.size(); ++i) {
    const Lowering::Output& output = request.lowering.outputs[i];
    say(text("Also wrote {} as {}, {}.", output.name, outcome.outputs[i].describe(), output.spec.describe()));
  }
  say(text("{}{} ({}), {}, {}, {}. Limited by {}.", of_ranks, engine.id(), engine.description(),
           counted(plan.streams(), "stream"), counted(plan.chunks(), "chunk"),
           counted(std::ssize(plan.passes), "pass", "passes"), by_sync ? "the sync to disk" : plain_name(busiest)));
  std::vector<std::string> shares;
  std::vector<double> busy{outcome.sync_seconds};
  for (const Phase phase : kPhases) {
    busy.push_back(report.busy(phase));
    if (busy.back() > 0) shares.push_back(text("{} {:.0f}%", plain_name(phase), 100 * busy.back() / seconds));
  }
  shares.push_back(text("sync {:.0f}%", 100 * outcome.sync_seconds / seconds));
  say(text("Busy: {}.", join(shares)));
  const std::filesystem::path& output = outcome.outputs.front().file;
  const bool may_take_parts =
      form.parts == 1 && !outcome.shard && outcome.ranks <= 1 && &output_format_for(output) == &hdf5::output_format();
  std::ranges::sort(busy, std::greater{});
  if (seconds >= 1 && busy[0] >= seconds / 2 && busy[0] >= 1.5 * busy[1])
    say(text("To go faster: {}.",
             next_step(by_sync ? std::nullopt : std::optional(busiest), request, engine, plan, form, may_take_parts)));
  for (const Reading& reading : outcome.readings) {
    if (!reading.values.empty()) say(text("Found {}: {}.", reading.name, outline(reading)));
  }
}

Json describe_run(const Request& request, const Engine& engine, const Plan& plan, const Outcome& outcome) {
  Json json = describe_plan(request.lowering, engine, plan);
  json["output"] = outcome.outputs.front().describe();
  for (std::size_t i = 0; i < outcome.outputs.size(); ++i)
    json["outputs"][i]["address"] = outcome.outputs[i].describe();
  if (outcome.ranks > 1) json["ranks"] = outcome.ranks;
  if (outcome.shard) json["shard"] = {outcome.shard->number, outcome.shard->count};
  json["resumed_chunks"] = outcome.report.chunks_skipped;
  add_times(json, outcome.report);
  add_readings(json, outcome.readings);
  json["seconds"] = outcome.report.seconds + outcome.sync_seconds;
  json["busy_seconds"]["sync"] = outcome.sync_seconds;
  return json;
}

}  // namespace refocal::app
