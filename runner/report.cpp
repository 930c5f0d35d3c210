#include "runner/report.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/text.hpp"
#include "engine/runtime/non_finite.hpp"
#include "ops/counters.hpp"

namespace refocal {
namespace {

Json nested(std::span<const Index> shape, const double*& next) {
  if (shape.empty()) return *next++;
  Json list = Json::array();
  for (Index i = 0; i < shape[0]; ++i) list.push_back(nested(shape.subspan(1), next));
  return list;
}

Json describe_outputs(const Lowering& lowering) {
  Json list = Json::array();
  for (const Lowering::Output& output : lowering.outputs) {
    list.push_back({{"name", output.name},
                    {"shape", output.spec.shape},
                    {"dtype", output.spec.dtype.name()},
                    {"axes", describe_axes(output.axes)}});
  }
  return list;
}

/// What a message calls the source at this place in Lowering::sources. The further inputs follow the main one, in the
/// order in which they head Lowering::stages.
std::string name_source(const Lowering& lowering, std::size_t place) {
  if (place == 0) return "the input";
  const bool is_further = place <= lowering.stages.size() && lowering.stages[place - 1].type.empty();
  return is_further ? text(R"(the input "{}")", lowering.stages[place - 1].label) : "an array in an option";
}

std::vector<std::string> explain_non_finite(const Lowering& lowering, const std::vector<Source*>& sources,
                                            const Origin& viewer, const std::function<void()>& poll) {
  std::vector<std::string> warnings;
  for (std::size_t place = 0; place < sources.size(); ++place) {
    const NonFiniteCensus census = count_non_finite(*sources[place], poll);
    if (census.count == 0) continue;
    warnings.push_back(text(
        "{} has {} (NaN or Inf), the first at {}; a transform blanks each frame or trace that has one",
        name_source(lowering, place), counted(census.count, "non-finite sample"), viewer.show_position(census.first)));
  }
  if (warnings.empty()) {
    warnings.emplace_back(
        R"(a stage made a NaN or Inf, which blanked whole frames; if values overflowed, try precision = "double")");
  }
  return warnings;
}

/// Whether neighbouring chunks both compute some elements, such as a halo's, in a step that may count them. Such a step
/// keeps its counter among its constants.
bool may_count_twice(const Pass& pass) {
  const Shape extents = pass.last_step().extents();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Index length = pass.tile[axis];
    const auto nodes_from = [&](Index begin) {
      Region box = whole(extents);
      box[axis] = {begin, std::min(length, extents[axis] - begin)};
      return pass.cover(box).nodes;
    };
    for (Index border = length; border < extents[axis]; border += length) {
      const std::vector<Region> before = nodes_from(border - length);
      const std::vector<Region> after = nodes_from(border);
      for (std::size_t node = 0; node < after.size(); ++node) {
        if (pass.graph.nodes[node].step->constant_bytes() > 0 && !is_empty(intersect(before[node], after[node])))
          return true;
      }
    }
  }
  return false;
}

std::vector<std::string> explain_counters(const Diagnostics& diagnostics, const std::function<bool()>& is_exact) {
  std::vector<std::string> warnings;
  for (const StageType& stage : stage_types()) {
    for (const CounterType& counter : stage.counters) {
      if (!diagnostics.has(counter.name)) continue;
      const std::string count = counted(diagnostics.count(counter.name), counter.unit);
      warnings.push_back(text(fmt::runtime(counter.warning), is_exact() ? count : "up to " + count));
    }
  }
  return warnings;
}

}  // namespace

Json describe_axes(const std::vector<Axis>& axes) {
  Json list = Json::array();
  if (std::ranges::none_of(axes, &Axis::is_known)) return list;
  for (const Axis& axis : axes)
    list.push_back({{"name", axis.name}, {"unit", axis.unit}, {"coordinates", axis.coordinates}});
  return list;
}

Json describe_plan(const Lowering& lowering, const Engine& engine, const Plan& plan) {
  const ArraySpec result = lowering.result().spec;
  Index output_bytes = 0;
  for (const Lowering::Output& output : lowering.outputs) output_bytes += output.spec.bytes();
  Json json{{"device", engine.id()},        {"device_name", engine.description()},
            {"streams", plan.streams()},    {"chunks", plan.chunks()},
            {"passes", plan.passes.size()}, {"shape", result.shape},
            {"dtype", result.dtype.name()}, {"input_bytes", lowering.input().bytes()},
            {"output_bytes", output_bytes}, {"device_bytes", plan.peak.device},
            {"host_bytes", plan.peak.host}, {"scratch_bytes", plan.scratch_file_bytes},
            {"warnings", lowering.warnings}};
  if (!engine.why_no_gpu().empty()) json["why_no_gpu"] = engine.why_no_gpu();
  for (const auto& [label, type, reads, spec, is_output, depth] : lowering.stages) {
    json["graph"].push_back({{"name", label},
                             {"type", type.empty() ? "input" : type},
                             {"reads", reads},
                             {"shape", spec.shape},
                             {"dtype", spec.dtype.name()},
                             {"output", is_output},
                             {"depth", depth}});
  }
  for (const auto& [role, axes] : lowering.axis_roles) json[role + "_axes"] = axes;
  json["outputs"] = describe_outputs(lowering);
  if (Json axes = json["outputs"][0]["axes"]; !axes.empty()) json["axes"] = std::move(axes);
  return json;
}

void add_times(Json& description, const RunReport& report) {
  description["seconds"] = report.seconds;
  for (const Phase phase : kPhases) description["busy_seconds"][std::string(name_of(phase))] = report.busy(phase);
}

void add_readings(Json& description, const std::vector<Reading>& readings) {
  for (const Reading& reading : readings) {
    const double* next = reading.values.data();
    description[reading.name] = nested(reading.shape, next);
    description["reading_shapes"][reading.name] = reading.shape;
  }
}

std::string to_text(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

std::vector<std::string> explain(const RunReport& report, const Plan& plan, const Lowering& lowering,
                                 const std::vector<Source*>& sources, const Origin& viewer,
                                 const std::function<void()>& poll) {
  const Diagnostics& diagnostics = report.diagnostics;
  // A resumed run repeats the chunks that were under way.
  std::vector<std::string> warnings = explain_counters(
      diagnostics, [&] { return report.chunks_skipped == 0 && std::ranges::none_of(plan.passes, may_count_twice); });
  if (diagnostics.has(kSpreadNonFinite))
    std::ranges::move(explain_non_finite(lowering, sources, viewer, poll), std::back_inserter(warnings));
  return warnings;
}

std::vector<std::string> explain_stream(const Diagnostics& diagnostics, bool is_exact) {
  std::vector<std::string> warnings = explain_counters(diagnostics, [&] { return is_exact; });
  if (diagnostics.has(kSpreadNonFinite))
    warnings.emplace_back("some frames had a NaN or Inf; a transform blanks each frame or trace that has one");
  return warnings;
}

}  // namespace refocal
