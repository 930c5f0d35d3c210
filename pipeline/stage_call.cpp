#include "pipeline/stage_call.hpp"

#include "engine/core/text.hpp"

namespace refocal {
namespace {

/// For a key that should pick among `words`, but is missing or holds something else.
[[noreturn]] void refuse_selector(const Value& table, const char* key, const std::vector<std::string>& words) {
  if (const Value* const value = table.find(key)) value->refuse(list_choices(words));
  for (const Value& entry : table.items) {
    if (entry.key != "name" && nearest(entry.key, {key}))
      entry.fail(text(R"(a stage has no option "{}"; did you mean "{}"?)", entry.key, key));
  }
  table.fail(text("this stage needs {} = {}", key, list_choices(words)));
}

bool has_option(const OptionTable& options, std::string_view key) {
  return std::ranges::count(options, key, &Option::name) > 0;
}

[[noreturn]] void refuse_stage_key(const StageType& type, const Value& entry) {
  std::string advice = other_methods_with(type, [&](const Option& option) { return option.name == entry.key; });
  if (advice.empty()) advice = advice_on_key(entry.key, {&type.options, &graph_keys()});
  entry.fail(text(R"({} has no option "{}"; {})", type.type, entry.key, advice));
}

StageCall read_stage(const Value& table) {
  const StageType& type = stage_type_of(table);
  Value options{.key = table.key, .origin = table.origin};
  Value wiring = options;
  for (const Value& entry : table.items) {
    if (entry.key == "type" || (entry.key == "method" && !type.method.empty())) continue;
    if (!has_option(type.options, entry.key) && !has_option(graph_keys(), entry.key)) refuse_stage_key(type, entry);
    (has_option(graph_keys(), entry.key) ? wiring : options).items.push_back(entry);
  }
  StageCall call{&type, {std::move(options), type.options, type.type}, {std::move(wiring), graph_keys(), type.type}};
  if (const Value& output = call.wiring["output"]; output.flag && call.wiring.find("name") == nullptr)
    output.fail("an output is stored under its stage's name, so this stage needs one");
  for (const Option& option : type.options) {
    if (option.kind == Option::Kind::stages) read_stages(call.options[option.name]);
  }
  return call;
}

}  // namespace

const OptionTable& graph_keys() {
  using enum Option::Kind;
  static const OptionTable table{
      {.name = "name", .kind = word, .help = "a name by which later stages can use this stage's result"},
      {.name = "input", .kind = word, .help = "the input or earlier stage to work on; default: the stage before"},
      {.name = "output",
       .kind = flag,
       .help = "also stores this stage's result, under its name",
       .fallback = Value::of(false)},
  };
  return table;
}

const StageType& stage_type_of(const Value& table) {
  if (table.kind != Value::Kind::table) table.refuse("a table under [[stage]]");
  const auto holds = [&](const char* key, const std::string& word) {
    const Value* const value = table.find(key);
    return value != nullptr && value->is(word);
  };
  for (const StageType& known : stage_types()) {
    if (holds("type", known.type) && (known.method.empty() || holds("method", known.method))) return known;
  }
  std::vector<std::string> methods;
  for (const StageType& known : stage_types()) {
    if (holds("type", known.type)) methods.push_back(known.method);
  }
  if (methods.empty()) refuse_selector(table, "type", stage_type_names());
  refuse_selector(table, "method", methods);
}

std::string other_methods_with(const StageType& stage, const std::function<bool(const Option&)>& is_the_key) {
  std::vector<std::string> methods;
  for (const StageType& other : stage_types()) {
    if (other.type == stage.type && std::ranges::any_of(other.options, is_the_key)) methods.push_back(other.method);
  }
  return methods.empty() ? "" : text(R"(it belongs to the method {}, not "{}")", list_choices(methods), stage.method);
}

std::vector<StageCall> read_stages(const Value& tables) {
  std::vector<StageCall> calls;
  for (const Value& table : as_items(tables)) calls.push_back(read_stage(table));
  return calls;
}

}  // namespace refocal
