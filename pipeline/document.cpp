#include "pipeline/document.hpp"

#include "pipeline/engine_options.hpp"
#include "pipeline/options/references.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal {
namespace {

/// Calls visit(option, value) for each entry of the table that is one of the options.
template <class Visit>
void for_each_option(Value& table, const OptionTable& options, const Visit& visit) {
  for (Value& entry : table.items) {
    const auto option = std::ranges::find(options, entry.key, &Option::name);
    if (option != options.end()) visit(*option, entry);
  }
}

void collect_stages(Value& owner, const OptionTable& options, std::vector<Value*>& found) {
  for_each_option(owner, options, [&](const Option& option, Value& stages) {
    if (option.kind != Option::Kind::stages) return;
    for (Value& table : stages.kind == Value::Kind::list ? std::span(stages.items) : std::span(&stages, 1)) {
      collect_stages(table, stage_type_of(table).options, found);
      found.push_back(&table);
    }
  });
}

}  // namespace

std::vector<Value*> stage_tables(Value& document) {
  std::vector<Value*> tables;
  collect_stages(document, top_level_keys(), tables);
  return tables;
}

Value with_defaults(Value document) {
  for (Value* const table : stage_tables(document)) {
    const StageCall call = read_stages(*table).front();
    for (const Value& option : call.options.all().items) table->put(option);
  }
  return document;
}

void for_each_address(Value& document, const std::function<void(Value&)>& visit) {
  const std::vector<Value*> stages = stage_tables(document);
  std::vector<std::string> names{std::string(kMainInput)};
  if (const Value* const inputs = document.find("inputs"))
    std::ranges::transform(inputs->items, std::back_inserter(names), &Value::key);
  for (const Value* const table : stages) {
    if (const Value* const name = table->find("name")) names.push_back(name->text);
  }
  const auto is_in_graph = [&](const Value& reference) {
    return looks_like_reading(reference) || contains(names, split_reading(reference).first) ||
           (contains(names, reference.text) && !names_file(reference));
  };
  const auto visit_option = [&](const Option& option, Value& value) {
    for_each_reference(option, value, [&](Value& reference, Referent referent) {
      if (referent == Referent::path || !is_in_graph(reference)) visit(reference);
    });
  };
  for_each_option(document, top_level_keys(), [&](const Option& option, Value& table) {
    option.name == "engine" ? for_each_option(table, engine_options(), visit_option) : visit_option(option, table);
  });
  for (Value* const table : stages) for_each_option(*table, stage_type_of(*table).options, visit_option);
}

}  // namespace refocal
