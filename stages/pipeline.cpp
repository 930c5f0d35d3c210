#include "stages/pipeline.hpp"

#include "engine/core/text.hpp"
#include "stages/engine_options.hpp"

namespace refocal {
namespace {

/// The word under the key that picks among `words`.
std::string selector(const Value& table, const char* key, const std::vector<std::string>& words) {
  const Value* const value = table.find(key);
  if (value != nullptr) return words[as_choice(*value, words)];
  for (const Value& entry : table.items) {
    constexpr std::size_t kMostSlips = 2;
    if (edit_distance(lower_case(entry.key), key) <= kMostSlips) {
      entry.fail(text(R"(a stage has no key "{}"; the nearest is "{}")", entry.key, key));
    }
  }
  table.fail(text("this stage needs {} = {}", key, list_choices(words)));
}

Options options_of(Value table, const StageType& type) {
  std::erase_if(table.items, [&](const Value& entry) {
    return entry.key == "type" || (entry.key == "method" && !type.method.empty());
  });
  return {std::move(table), type.options, type.type};
}

}  // namespace

const StageType& stage_type_of(const Value& table) {
  if (table.kind != Value::Kind::table) table.refuse("a table under [[stage]]");
  const std::string name = selector(table, "type", stage_type_names());
  std::vector<std::string> methods;
  for (const StageType& known : stage_types()) {
    if (known.type == name && !known.method.empty()) methods.push_back(known.method);
  }
  const std::string method = methods.empty() ? "" : selector(table, "method", methods);
  return *std::ranges::find_if(stage_types(),
                               [&](const StageType& known) { return known.type == name && known.method == method; });
}

Value with_defaults(Value document) {
  for (Value* const table : stage_tables(document)) {
    const Options options = options_of(*table, stage_type_of(*table));
    for (const Value& option : options.all().items) table->put(option);
  }
  return document;
}

std::vector<Value*> stage_tables(Value& document) {
  const auto stages = std::ranges::find(document.items, "stage", &Value::key);
  if (stages == document.items.end()) return {};
  if (stages->kind != Value::Kind::list) return {&*stages};
  std::vector<Value*> tables;
  for (Value& table : stages->items) tables.push_back(&table);
  return tables;
}

Pipeline::Pipeline(const Value& document) {
  static const OptionTable top_level{{.name = "engine", .fallback = Value{}}, {.name = "stage"}};
  const Options tables(document, top_level, "the top level of a pipeline");
  const Options engine(tables["engine"], engine_options(), "[engine]");
  settings_ = read_settings(engine);
  precision_ = read_precision(engine);
  if (const Value* const stages = tables.find("stage")) {
    constexpr std::size_t kMostStages = 256;
    const std::vector<Value> listed = as_items(*stages);
    if (listed.size() > kMostStages)
      listed[kMostStages].fail(text("a pipeline may have {} stages, and this has {}", kMostStages, listed.size()));
    for (const Value& table : listed) {
      const StageType& type = stage_type_of(table);
      stages_.push_back({&type, options_of(table, type)});
    }
  }
}

Lowering Pipeline::lower(const ArraySpec& input, ArrayLoader& loader, std::vector<Axis> axes) const {
  Lowering lowering = Lowering::start(input, precision_, std::move(axes));
  for (const auto& [type, options] : stages_) {
    lowering.choose_precision();
    type->lower(options, loader, lowering);
    lowering.conform_axes();
  }
  lowering.finish();
  return lowering;
}

}  // namespace refocal
