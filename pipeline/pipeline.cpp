#include "pipeline/pipeline.hpp"

#include <numeric>

#include "engine/core/text.hpp"
#include "engine/live/endless.hpp"
#include "pipeline/document.hpp"
#include "pipeline/engine_options.hpp"
#include "pipeline/lower_stages.hpp"

namespace refocal {
namespace {

constexpr std::size_t kMaxStages = 256;

ArrayId add_further_input(const Value& address, GraphBuilder& builder) {
  builder.scope.check_free(
      {.kind = Value::Kind::text, .text = address.key, .key = "an input's name", .origin = address.origin});
  auto [source, axes] = as_input(address, builder.loader);
  const Variable variable = builder.with_axes(builder.add_side_input(std::move(source)), std::move(axes));
  builder.scope.add({.name = address.key, .label = address.key, .variable = variable});
  builder.stages.push_back({.label = address.key, .spec = builder.graph.arrays[variable.array]});
  return variable.array;
}

/// Moves the stages that do not depend on the main input before those that do. Their results, such as a mean of dark
/// frames, are then there when the main input streams by, and none of that has to wait between passes.
void put_side_branches_first(Graph& graph, const std::vector<LoweredStage>& stages) {
  std::vector<bool> is_from_main(graph.arrays.size());
  is_from_main[graph.inputs.front()] = true;
  std::vector<std::size_t> side;
  std::vector<std::size_t> main;
  std::size_t first = 0;
  for (const LoweredStage& stage : stages) {
    const std::span nodes = std::span(graph.nodes).subspan(first, stage.end - first);
    const bool depends = std::ranges::any_of(nodes, [&](const Node& node) {
      return std::ranges::any_of(node.inputs, [&](ArrayId array) { return is_from_main[array]; });
    });
    for (const Node& node : nodes) {
      for (const ArrayId array : node.outputs) is_from_main[array] = depends;
      (depends ? main : side).push_back(first++);
    }
  }
  side.insert(side.end(), main.begin(), main.end());
  while (first < graph.nodes.size()) side.push_back(first++);
  graph.keep_nodes(side);
}

/// A name that is taken gets a number.
std::vector<ReadingArray> with_distinct_names(std::vector<ReadingArray> readings) {
  std::vector<std::string> taken;
  for (ReadingArray& reading : readings) {
    const std::string name = reading.name;
    for (int number = 2; contains(taken, reading.name); ++number) reading.name = text("{}_{}", name, number);
    taken.push_back(reading.name);
  }
  return readings;
}

Lowering::Output add_output(const Scope::Entry& entry, bool is_stored_by_name, GraphBuilder& builder) {
  const ArrayId array = builder.add_output(entry.variable.array);
  return {entry.name, builder.graph.arrays[array], entry.variable.axes, is_stored_by_name, entry.keeps_values};
}

}  // namespace

const OptionTable& top_level_keys() {
  static const OptionTable table{
      {.name = "engine", .fallback = Value{}},
      {.name = "inputs", .kind = Option::Kind::arrays, .fallback = Value{}, .keys = range_keys()},
      {.name = "stage", .kind = Option::Kind::stages, .fallback = Value{.kind = Value::Kind::list}},
  };
  return table;
}

Pipeline::Pipeline(const Value& document) {
  const Options tables(document, top_level_keys(), "a pipeline, outside any [[stage]] or [engine],");
  const Options engine(tables["engine"], engine_options(), "[engine]");
  settings_ = read_settings(engine);
  precision_ = read_precision(engine);
  inputs_ = tables["inputs"].items;
  Value all = tables.all();
  if (const std::vector<Value*> listed = stage_tables(all); listed.size() > kMaxStages)
    listed[kMaxStages]->fail(text("a pipeline may have {} stages, and this has {}", kMaxStages, listed.size()));
  stages_ = read_stages(tables["stage"]);
}

Lowering Pipeline::lower(const ArraySpec& input, ArrayLoader& loader, std::vector<Axis> axes) const {
  return lower_graph(input, loader, std::move(axes), nullptr).lowering;
}

CutLowering Pipeline::lower_graph(const ArraySpec& input, ArrayLoader& loader, std::vector<Axis> axes,
                                  std::shared_ptr<Endless> endless, std::optional<std::size_t> tail) const {
  GraphBuilder builder(precision_, loader);
  const ArrayId frames = builder.add_main_input(input);
  if (endless) endless->roots[frames] = 0;
  builder.endless = std::move(endless);
  const Scope::Entry& main = builder.scope.add({.name = std::string(kMainInput),
                                                .label = std::string(kMainInput),
                                                .variable = builder.with_axes(frames, std::move(axes)),
                                                .keeps_values = true});
  std::vector<ArrayId> further;
  for (const Value& address : inputs_) further.push_back(add_further_input(address, builder));
  builder.graph.suggest_pass_boundary();
  const std::vector<LoweredStage> stages = lower_stages(stages_, main, builder, tail);

  Lowering lowering;
  const auto is_output = [](const LoweredStage& stage) { return stage.call->wiring["output"].flag; };
  if (!tail) {
    lowering.outputs = {stages.empty() ? add_output({.variable = main.variable, .keeps_values = true}, false, builder)
                                       : add_output(stages.back().entry, is_output(stages.back()), builder)};
  }
  std::vector<ArrayId> cuts{frames};
  for (const LoweredStage& stage : stages) {
    cuts.push_back(stage.entry.variable.array);
    if (is_output(stage) && (tail || &stage != &stages.back()))
      lowering.outputs.push_back(add_output(stage.entry, true, builder));
  }
  Graph& graph = builder.graph;
  for (const ReadingArray& reading : builder.readings) graph.outputs.push_back(reading.array);

  put_side_branches_first(graph, stages);
  if (!tail) {
    const std::vector<bool> is_needed = graph.needed_for(graph.outputs);
    for (std::size_t i = 0; i < further.size(); ++i) {
      if (!is_needed[further[i]]) inputs_[i].fail(text(R"(no stage uses the input "{}")", inputs_[i].key));
    }
    if (!is_needed[graph.inputs.front()])
      stages_.front().wiring.all().fail(R"(no stage uses the main input; one needs input = "input")");
    graph.prune();
  }

  lowering.graph = std::move(graph);
  lowering.side_inputs = std::move(builder.side_inputs);
  lowering.readings = with_distinct_names(std::move(builder.readings));
  lowering.stages = std::move(builder.stages);
  lowering.axis_roles = std::move(builder.axis_roles);
  for (std::string& warning : builder.warnings) {
    // A body may have been lowered more than once.
    if (!contains(lowering.warnings, warning)) lowering.warnings.push_back(std::move(warning));
  }
  lowering.precision = builder.precision;
  lowering.uniform_precision = builder.uniform_precision();
  lowering.endless = builder.endless;
  return {std::move(lowering), std::move(cuts)};
}

}  // namespace refocal
