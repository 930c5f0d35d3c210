#include "runner/report.hpp"

#include <nlohmann/json.hpp>

#include "engine/core/text.hpp"
#include "ops/counters.hpp"

namespace refocal {
namespace {

Json nested(std::span<const Index> shape, const double*& next) {
  if (shape.empty()) return *next++;
  Json list = Json::array();
  for (Index i = 0; i < shape[0]; ++i) list.push_back(nested(shape.subspan(1), next));
  return list;
}

}  // namespace

Json describe_plan(const Lowering& lowering, const Engine& engine, const Plan& plan) {
  const ArraySpec result = lowering.result().spec;
  Json json{{"device", engine.id()},          {"device_name", engine.description()},
            {"streams", plan.streams()},      {"chunks", plan.chunks()},
            {"passes", plan.passes.size()},   {"shape", result.shape},
            {"dtype", result.dtype.name()},   {"input_bytes", lowering.input().bytes()},
            {"output_bytes", result.bytes()}, {"device_bytes", plan.peak.device},
            {"host_bytes", plan.peak.host},   {"scratch_bytes", plan.scratch_file_bytes},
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
  if (lowering.trace_axes) {
    json["batch_axes"] = lowering.trace_axes->batch;
    json["summed_axes"] = lowering.trace_axes->summed;
  }
  if (std::ranges::any_of(lowering.result().axes, &Axis::is_known)) {
    for (const Axis& axis : lowering.result().axes) {
      json["axes"].push_back({{"name", axis.name}, {"unit", axis.unit}, {"coordinates", axis.coordinates}});
    }
  }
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

std::vector<std::string> explain(const Diagnostics& diagnostics, Source& input, const Origin& viewer,
                                 const std::function<void()>& poll) {
  std::vector<std::string> warnings;
  for (const StageType& stage : stage_types()) {
    for (const CounterType& counter : stage.counters) {
      if (diagnostics.has(counter.name))
        warnings.push_back(text(fmt::runtime(counter.warning), counted(diagnostics.count(counter.name), counter.unit)));
    }
  }
  if (!diagnostics.has(kSpreadNonFinite)) return warnings;
  if (const NonFiniteCensus census = count_non_finite(input, poll); census.count > 0) {
    warnings.push_back(
        text("the input has {} (NaN or Inf), the first at {}; a transform blanks each frame or trace that has one",
             counted(census.count, "non-finite sample"), viewer.show_position(census.first)));
  } else {
    warnings.emplace_back(
        R"(a stage made a NaN or Inf, which blanked whole frames; if values overflowed, try precision = "double")");
  }
  return warnings;
}

}  // namespace refocal
