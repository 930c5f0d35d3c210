#include "apps/generate/contracts.hpp"

#include "engine/core/text.hpp"
#include "pipeline/pipeline_file.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal::generate {
namespace {

void check_contract(const StageType& stage) {
  const auto require = [&](bool holds, const std::string& what) {
    if (!holds) throw std::runtime_error(text("the contract of {} {}", stage.name(), what));
  };
  require(is_identifier(stage.type), "needs a type that can be a function's name");
  require(!stage.group.empty() && !stage.summary.empty() && stage.lower != nullptr, "needs group, summary and lower");
  require(stage.method.empty() || (!stage.purpose.empty() && stage.positional.empty()),
          "is a method, and so has a purpose and no positional options");
  bool may_be_required = true;
  for (const std::string& name : stage.positional) {
    const Option* const option = find_option(stage.options, name);
    require(option != nullptr, text("has no option {} to be positional", name));
    require(may_be_required || !option->required, "must list its required positional options first");
    may_be_required = option->required;
  }
  for (const auto& [name, word] : stage.function_defaults) {
    const Option* const option = find_option(stage.options, name);
    require(option != nullptr && contains(option->words, word), text("has no choice {} with the word {}", name, word));
  }
  for (const Option& option : stage.options) require(!option.help.empty(), "has no help for " + option.name);
  for (const std::string& other : stage.see_also)
    require(contains(stage_type_names(), other), "refers to the unknown stage " + other);
  read_stages(example_of(stage));
}

StageType with_function_defaults(StageType stage) {
  for (const auto& [name, word] : stage.function_defaults) {
    std::vector<std::string>& words = std::ranges::find(stage.options, name, &Option::name)->words;
    const auto chosen = std::ranges::find(words, word);
    std::rotate(words.begin(), chosen, chosen + 1);
  }
  return stage;
}

/// The parser sorts a table's keys by name, but an example reads best in the order in which it was written.
void sort_as_written(Value& value, const std::string& toml) {
  if (value.kind == Value::Kind::table)
    std::ranges::stable_sort(value.items, {}, [&](const Value& entry) { return toml.find(entry.key + " = "); });
  for (Value& item : value.items) sort_as_written(item, toml);
}

Option method_option() { return {.name = "method", .kind = Option::Kind::choice, .required = true}; }

}  // namespace

std::vector<Callable> callables() {
  std::vector<Callable> all;
  for (const std::string& type : stage_type_names()) {
    Callable& callable = all.emplace_back(Callable{type});
    Option method = method_option();
    for (const StageType& stage : stage_types()) {
      if (stage.type != type) continue;
      callable.contracts.push_back(with_function_defaults(stage));
      method.words.push_back(stage.method);
    }
    const StageType& first = callable.contracts.front();
    callable.summary = callable.has_methods() ? first.purpose : first.summary;
    if (callable.has_methods()) callable.leading = {method};
    for (const std::string& name : first.positional) callable.leading.push_back(*find_option(first.options, name));
  }
  return all;
}

void check_contracts() { std::ranges::for_each(stage_types(), check_contract); }

Value example_of(const StageType& stage) {
  const std::string toml = stage.example_table();
  Value document = parse_document(toml, {"the example of " + stage.name()});
  sort_as_written(document, toml);
  return document.find("stage")->items.front();
}

const Option* find_option(const OptionTable& options, std::string_view name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

Option inner_option(const Option& option, const Value& entry) {
  if (option.kind == Option::Kind::arrays) return {.kind = Option::Kind::array, .keys = option.keys};
  const Option* const key = find_option(option.keys, entry.key);
  return key != nullptr ? *key : Option{};
}

Option option_for(const Value& table, const Value& entry) {
  for (const OptionTable* options : {&stage_type_of(table).options, &graph_keys()}) {
    if (const Option* const option = find_option(*options, entry.key)) return *option;
  }
  return method_option();
}

CallArguments arguments_of(const Value& table) {
  const StageType& stage = stage_type_of(table);
  CallArguments arguments;
  for (const std::string& name : stage.method.empty() ? stage.positional : std::vector<std::string>{"method"}) {
    const Value* const entry = table.find(name);
    if (entry == nullptr) break;
    arguments.leading.push_back(*entry);
  }
  for (const Value& entry : table.items) {
    if (entry.key != "type" && std::ranges::count(arguments.leading, entry.key, &Value::key) == 0)
      arguments.named.push_back(entry);
  }
  return arguments;
}

}  // namespace refocal::generate
