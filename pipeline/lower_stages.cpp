#include "pipeline/lower_stages.hpp"

#include <ranges>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/live/flow.hpp"
#include "pipeline/options/references.hpp"

namespace refocal {
namespace {

/// Text in the place of a number names a few numbers in a file, or, where the option takes one, a reading.
void resolve(const Option& option, Value& value, ArrayLoader& loader, Scope& scope) {
  for_each_reference(option, value, [&](Value& reference, Referent referent) {
    if (referent == Referent::path) return;
    if (scope.use_reading(reference) != nullptr) {
      const bool is_whole =
          &reference == &value || (option.kind == Option::Kind::arrays && referent == Referent::array);
      if (option.takes_reading && is_whole) return;
      reference.fail(
          text("{} cannot be a stage's measurement here, as it must be known before the run", reference.key));
    }
    if (looks_like_reading(reference)) {
      reference.fail(text(R"({} is "{}", but no earlier stage is named "{}")", reference.key, reference.text,
                          split_reading(reference).first));
    }
    if (scope.find(reference.text) != nullptr && !names_file(reference)) {
      reference.fail(text(R"({} cannot be the input or stage "{}"; it takes numbers, or the file that has them)",
                          reference.key, reference.text));
    }
    if (referent == Referent::numbers) reference = load_numbers(option, reference, loader);
  });
}

/// Gives the readings that a stage has returned the units that it declares.
std::vector<ReadingArray> as_declared(std::vector<ReadingArray> readings, const StageType& type, const Graph& graph) {
  for (ReadingArray& reading : readings) {
    const auto declared = std::ranges::find(type.readings, reading.name, &ReadingType::name);
    REFOCAL_CHECK(declared != type.readings.end() && graph.arrays[reading.array].dtype == DType{Scalar::float64});
    reading.unit = declared->unit;
  }
  return readings;
}

/// What `--set` calls the stage at this place in its list.
std::string label_by_place(std::size_t place, const GraphBuilder& builder) {
  return builder.open_stages.empty() ? text("stage.{}", place)
                                     : text("{}.body.{}", builder.open_stages.back().label, place);
}

bool is_read_from(std::size_t first_node, ArrayId array, const Graph& graph) {
  return std::ranges::any_of(std::span(graph.nodes).subspan(first_node),
                             [&](const Node& node) { return contains(node.inputs, array); });
}

Scope::Entry lower_stage(const StageCall& call, std::size_t place, const Scope::Entry& previous,
                         GraphBuilder& builder) {
  Scope& scope = builder.scope;
  const Value* const name = call.wiring.find("name");
  const Value* const named_input = call.wiring.find("input");
  if (name != nullptr) scope.check_free(*name);
  const Scope::Entry& input = named_input != nullptr ? scope.use(*named_input) : previous;
  scope.use(input);
  // A new branch need not be cut as the one before it is.
  if (input.variable.array != previous.variable.array) builder.graph.suggest_pass_boundary();

  const Options options =
      call.options.resolved([&](const Option& option, Value& value) { resolve(option, value, builder.loader, scope); });
  const std::size_t summary = builder.stages.size();
  Scope::Entry entry{.name = name != nullptr ? name->text : "",
                     .label = name != nullptr ? name->text : label_by_place(place, builder),
                     .keeps_values = input.keeps_values && call.type->keeps_values};
  builder.stages.push_back(
      {.label = entry.label,
       .type = call.type->method.empty() ? call.type->type : call.type->type + " by " + call.type->method,
       .reads = scope.take_uses(),
       .is_output = call.wiring["output"].flag,
       .depth = std::ssize(builder.open_stages)});
  builder.open_stages.push_back(entry);
  builder.choose_precision_for(input.variable.array);
  const std::size_t first_node = builder.graph.nodes.size();
  StageResult result;
  try {
    result = call.type->lower(input.variable, options, builder);
    // This also follows a stream's endless axis through the new steps.
    entry.variable = builder.with_axes(result.array, std::move(result.axes));
  } catch (const NeedsTheEnd& reason) {
    throw StreamRefusal(call.wiring.all().located(text("this {} {}", call.type->type, reason.what())));
  }
  builder.open_stages.pop_back();
  entry.readings = as_declared(std::move(result.readings), *call.type, builder.graph);
  builder.readings.insert(builder.readings.end(), entry.readings.begin(), entry.readings.end());

  StageSummary& shown = builder.stages[summary];
  shown.spec = builder.graph.arrays[entry.variable.array];
  // An expression need not use its stage's input.
  if (result.array != input.variable.array && !is_read_from(first_node, input.variable.array, builder.graph))
    std::erase(shown.reads, input.label);
  for (std::string& label : scope.take_uses()) {
    if (!contains(shown.reads, label)) shown.reads.push_back(std::move(label));
  }
  return entry;
}

Cancellation most_cancellation(std::span<const StageCall> calls) {
  Cancellation most = Cancellation::none;
  for (const StageCall& call : calls) {
    most = std::max(most, call.type->cancels);
    for (const Option& option : call.type->options) {
      if (const Value* const body = option.kind == Option::Kind::stages ? call.options.find(option.name) : nullptr)
        most = std::max(most, most_cancellation(read_stages(*body)));
    }
  }
  return most;
}

/// Such a stage is a slip, most often a missing `output = true`.
void refuse_unused(const std::vector<LoweredStage>& stages, const Graph& graph) {
  std::vector<ArrayId> results{stages.back().entry.variable.array};
  for (const LoweredStage& stage : stages) {
    if (stage.call->wiring["output"].flag) results.push_back(stage.entry.variable.array);
  }
  const std::vector<bool> is_needed = graph.needed_for(results);
  for (const auto& [call, entry, end] : std::views::reverse(stages)) {
    const auto is_read = [&](const ReadingArray& reading) { return is_needed[reading.array]; };
    if (is_needed[entry.variable.array] || std::ranges::any_of(entry.readings, is_read)) continue;
    const Value* const name = call->wiring.find("name");
    if (name != nullptr) name->fail(text(R"(no stage uses "{}"; to store it, add output = true)", name->text));
    call->wiring.all().fail(
        text("no stage uses the result of this {}; give it a name, and use that", call->type->type));
  }
}

}  // namespace

std::vector<LoweredStage> lower_stages(const std::vector<StageCall>& calls, const Scope::Entry& start,
                                       GraphBuilder& builder, std::optional<std::size_t> count) {
  std::vector<LoweredStage> stages;
  const Cancellation outside = builder.later_cancellation;
  // A stage's own body counts too, since all of it runs again in the next round.
  std::vector<Cancellation> from_here_on(calls.size() + 1, outside);
  for (std::size_t i = calls.size(); i-- > 0;)
    from_here_on[i] = std::max(from_here_on[i + 1], most_cancellation({&calls[i], 1}));
  for (const StageCall& call : std::span(calls).first(count.value_or(calls.size()))) {
    builder.later_cancellation = from_here_on[stages.size()];
    Scope::Entry entry;
    try {
      entry = lower_stage(call, stages.size(), stages.empty() ? start : stages.back().entry, builder);
    } catch (const StreamRefusal& refusal) {
      throw RefusedStage(refusal, stages.size());
    }
    if (!entry.name.empty()) builder.scope.add(entry);
    stages.push_back({&call, std::move(entry), builder.graph.nodes.size()});
  }
  builder.later_cancellation = outside;
  if (!stages.empty() && !count) refuse_unused(stages, builder.graph);
  return stages;
}

Variable lower_body(const Value& body, const Variable& input, GraphBuilder& builder) {
  const std::vector<StageCall> calls = read_stages(body);
  if (calls.empty()) body.fail(text("{} needs at least one stage", body.key));
  for (const StageCall& call : calls) {
    if (const Value& output = call.wiring["output"]; output.flag)
      output.fail("a stage in a body has a result in each round, and cannot be an output; the stage round it can");
  }
  const std::size_t outer_names = builder.scope.size();
  const std::size_t outer_readings = builder.readings.size();
  const Scope::Entry& owner = builder.open_stages.back();
  const Scope::Entry& start = builder.scope.add({.name = owner.name, .label = owner.label, .variable = input});
  Variable result = lower_stages(calls, start, builder).back().entry.variable;
  builder.scope.shrink_to(outer_names);
  builder.readings.resize(outer_readings);
  return result;
}

}  // namespace refocal
