#include <nlohmann/json.hpp>

#include "apps/refocal/console.hpp"
#include "apps/refocal/request.hpp"
#include "engine/core/text.hpp"
#include "runner/report.hpp"

namespace refocal::app {

void plan(const PlanArguments& arguments) {
  const Request request(Recipe(arguments), TypedInput::parse(arguments.inputs.front(), arguments.raw));
  const Engine engine(request.settings);
  const Plan planned = engine.plan(request.lowering.graph, request.settings);
  request.tell_warnings();
  tell_why_no_gpu(engine);
  if (arguments.json) return say(to_text(describe_plan(request.lowering, engine, planned)));

  const auto sized = [](const ArraySpec& spec) { return text("{}, {}", spec.describe(), format_bytes(spec.bytes())); };
  std::vector<std::vector<std::string>> rows{
      {"Input", sized(request.source->spec())},
      {"Result", sized(request.lowering.result().spec)},
      {"Device", text("{} ({})", engine.id(), engine.description())},
      {"Memory",
       text("at most {} on the device, {} on the host and {} in scratch files", format_bytes(planned.peak.device),
            format_bytes(planned.peak.host), format_bytes(planned.scratch_file_bytes))}};
  if (const auto& axes = request.lowering.trace_axes) {
    rows.push_back({"Traces", text("summed over axes {}, with the batch axes {}", format_position(axes->summed),
                                   format_position(axes->batch))});
  }
  for (const auto& [name, unit, coordinates, attributes] : request.lowering.result().axes) {
    if (!name.empty())
      rows.push_back({"Axis " + printable(name),
                      text("{:g} to {:g} {}", coordinates.front(), coordinates.back(), printable(unit))});
  }
  for (const StageSummary& stage : request.lowering.stages) {
    const std::string source = stage.type.empty() ? "a further input" : text("{} of {}", stage.type, join(stage.reads));
    rows.push_back({&stage == &request.lowering.stages.front() ? "Graph" : "",
                    text("{:{}}{} = {}: {}{}", "", 2 * stage.depth, stage.label, source, stage.spec.describe(),
                         stage.is_output ? ", an output" : "")});
  }
  for (std::size_t index = 0; index < planned.passes.size(); ++index) {
    const Pass& pass = planned.passes[index];
    rows.push_back(
        {text("Pass {}", index + 1), text("{} of {}, on {}", counted(pass.chunks, "chunk"), format_shape(pass.tile),
                                          counted(pass.concurrency.streams, "stream"))});
    for (const Node& node : pass.graph.nodes) rows.push_back({"", "  " + node.step->signature().name});
    for (const Intermediate& stored : planned.intermediates) {
      if (stored.first_pass != index) continue;
      rows.push_back({"", text("  keeps {}, in {}", sized(planned.graph.arrays[stored.array]),
                               stored.on_disk ? "a scratch file" : "host memory")});
    }
  }
  say_table(rows);
}

}  // namespace refocal::app
