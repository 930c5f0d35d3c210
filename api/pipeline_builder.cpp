#include "api/pipeline_builder.hpp"

#include "api/arguments.hpp"
#include "engine/core/text.hpp"
#include "pipeline/document.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal::api {
namespace {

/// More than a person would read in a pipeline file.
constexpr Index kMaxWrittenOut = 256;

/// Nothing for an array that a pipeline file would not spell out.
std::optional<HostArray> written_out(const CallerArray& array) {
  const auto& [shape, dtype] = array.spec();
  if (const Index count = element_count(shape); count == 0 || count > kMaxWrittenOut || dtype.complex)
    return std::nullopt;
  HostArray numbers{shape, read_numbers(*array.source(), whole(shape))};
  if (!std::ranges::all_of(numbers.values, [](Number number) { return is_finite(number); })) return std::nullopt;
  return numbers;
}

/// With the small arrays that were lent, as they are now.
std::vector<Argument> current_values(std::vector<Argument> arguments) {
  for (Argument& argument : arguments) {
    const auto* const array = std::get_if<CallerArray>(&argument.given);
    if (std::optional<HostArray> numbers = array != nullptr ? written_out(*array) : std::nullopt)
      argument.given = std::move(*numbers);
  }
  return arguments;
}

}  // namespace

void PipelineBuilder::add_file(Value document) {
  const Pipeline checked(document);
  parts_.push_back({.file = std::move(document)});
}

void PipelineBuilder::add_stage(const std::string& type) { parts_.push_back({.type = type}); }

void PipelineBuilder::set(const std::string& key, std::string words) {
  parts_.back().arguments.push_back({key, std::move(words), folder_});
}

void PipelineBuilder::set(const std::string& key, const refocal_array& array) {
  const CallerArray checked(array, order_, key);
  if (std::optional<HostArray> numbers = written_out(checked))
    return parts_.back().arguments.push_back({key, std::move(*numbers)});
  parts_.back().arguments.push_back({key, checked.copy(key)});
}

void PipelineBuilder::lend(const std::string& key, const refocal_array& array) {
  parts_.back().arguments.push_back({key, CallerArray(array, order_, key)});
}

Document PipelineBuilder::document() const {
  Document document;
  Value engine{.key = "engine"};
  Value inputs{.key = "inputs"};
  Value stages{.kind = Value::Kind::list, .key = "stage"};
  ArgumentReader reader(order_, engine, document.arrays);
  for (const auto& [file, type, arguments] : parts_) {
    for (Value* const table : {&engine, &inputs}) {
      if (const Value* const given = file ? file->find(table->key) : nullptr) {
        for (const Value& entry : given->items) table->put(entry);
      }
    }
    if (const Value* const tables = file ? file->find("stage") : nullptr)
      std::ranges::move(as_items(*tables), std::back_inserter(stages.items));
    if (type) {
      stages.items.push_back(reader.read_stage(*type, current_values(arguments)));
    } else {
      reader.read_settings(current_values(arguments));
    }
  }
  document.value.items = {std::move(engine), std::move(inputs), std::move(stages)};
  const Pipeline checked(document.value);
  for_each_address(document.value, [&](Value& reference) {
    if (!document.arrays.contains(reference.text)) reference.text = absolute(as_path(reference)).string();
  });
  return document;
}

}  // namespace refocal::api
