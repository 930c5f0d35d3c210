#include <nlohmann/json.hpp>

#include "apps/refocal/console.hpp"
#include "apps/refocal/request.hpp"
#include "engine/core/text.hpp"
#include "runner/report.hpp"

namespace refocal::app {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string sized(const ArraySpec& spec) { return text("{}, {}", spec.describe(), format_bytes(spec.bytes())); }

/// Whether each stage reads only the one before it, so that the pipeline file says all there is to say.
bool is_plain_chain(const Lowering& lowering) {
  const auto is_plain = [](const StageSummary& stage) { return stage.reads.size() == 1 && stage.depth == 0; };
  return lowering.outputs.size() == 1 && std::ranges::all_of(lowering.stages, is_plain);
}

void add_outputs(const Lowering& lowering, Rows& rows) {
  for (const Lowering::Output& output : lowering.outputs) {
    const std::string name = output.is_stored_by_name ? output.name + ": " : "";
    rows.push_back({&output == &lowering.result() ? "Result" : "Output", name + sized(output.spec)});
  }
}

/// Each further input and each stage has a line, and the stages of a body are indented under the stage that has it.
void add_graph(const Lowering& lowering, Rows& rows) {
  std::vector<std::string> formulas;
  std::size_t width = 0;
  for (const StageSummary& stage : lowering.stages) {
    const std::string formula = stage.type.empty() ? "a further input" : text("{}({})", stage.type, join(stage.reads));
    formulas.push_back(text("{:{}}{} = {}", "", 2 * stage.depth, stage.label, formula));
    width = std::max(width, formulas.back().size());
  }
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    const StageSummary& stage = lowering.stages[i];
    rows.push_back({i == 0 ? "Graph" : "", text("{:{}}  {}{}", formulas[i], width, stage.spec.describe(),
                                                stage.is_output ? ", an output" : "")});
  }
}

void add_passes(const Plan& plan, Rows& rows) {
  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    const Pass& pass = plan.passes[index];
    rows.push_back(
        {text("Pass {}", index + 1), text("{} of {}, on {}", counted(pass.chunks, "chunk"), format_shape(pass.tile),
                                          counted(pass.concurrency.streams, "stream"))});
    for (const Node& node : pass.graph.nodes) rows.push_back({"", "  " + node.step->signature().name});
    for (const Intermediate& stored : plan.intermediates) {
      if (stored.first_pass != index) continue;
      rows.push_back({"", text("  keeps {}, in {}", sized(plan.graph.arrays[stored.array]),
                               stored.on_disk ? "a scratch file" : "host memory")});
    }
  }
}

}  // namespace

void plan(const PlanArguments& arguments) {
  const Request request(Recipe(arguments), TypedInput::parse(arguments.inputs.front(), arguments.raw));
  const Lowering& lowering = request.lowering;
  const Engine engine(request.settings);
  const Plan planned = engine.plan(lowering.graph, request.settings);
  request.tell_warnings();
  tell_why_no_gpu(engine);
  if (arguments.json) return say(to_text(describe_plan(lowering, engine, planned)));

  Rows rows{{"Input", sized(request.source->spec())}};
  add_outputs(lowering, rows);
  rows.push_back({"Device", text("{} ({})", engine.id(), engine.description())});
  rows.push_back({"Memory", text("at most {} on the device, {} on the host and {} in scratch files",
                                 format_bytes(planned.peak.device), format_bytes(planned.peak.host),
                                 format_bytes(planned.scratch_file_bytes))});
  std::vector<std::string> roles;
  for (const auto& [role, axes] : lowering.axis_roles) roles.push_back(text("{} {}", role, format_position(axes)));
  if (!roles.empty()) rows.push_back({"Axes", join(roles)});
  for (const auto& [name, unit, coordinates, attributes, exact] : lowering.result().axes) {
    if (!name.empty())
      rows.push_back({"Axis " + printable(name),
                      text("{:g} to {:g} {}", coordinates.front(), coordinates.back(), printable(unit))});
  }
  if (!is_plain_chain(lowering)) add_graph(lowering, rows);
  add_passes(planned, rows);
  say_table(rows);
}

}  // namespace refocal::app
