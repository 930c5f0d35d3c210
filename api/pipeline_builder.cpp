#include "api/pipeline_builder.hpp"

#include "api/arguments.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "pipeline/document.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::api {

void PipelineBuilder::add_file(Value document) {
  const Pipeline checked(document);
  parts_.push_back({.file = std::move(document)});
}

void PipelineBuilder::add_file(std::string_view toml, const std::filesystem::path& file) {
  add_file(parse_document(toml, {file.string(), platform::named_in(folder_, file.parent_path())}));
}

void PipelineBuilder::add_stage(const std::string& type) { parts_.push_back({.type = type}); }

void PipelineBuilder::set(const std::string& key, std::string words) {
  parts_.back().arguments.push_back({key, std::move(words), folder_});
}

void PipelineBuilder::set(const std::string& key, const refocal_array& array) {
  const CallerArray checked(array, order_, key);
  // A further input keeps its type, which numbers that are written out would lose.
  if (std::optional<HostArray> numbers = is_key_of_input(key) ? std::nullopt : written_out(checked))
    return parts_.back().arguments.push_back({key, std::move(*numbers)});
  parts_.back().arguments.push_back({key, checked.copy(key)});
}

void PipelineBuilder::lend(const std::string& key, const refocal_array& array) {
  parts_.back().arguments.push_back({key, CallerArray(array, order_, key)});
}

void PipelineBuilder::set_body(const std::string& key, const PipelineBuilder& body) {
  if (body.order_ != order_)
    throw InputError(text("{} must have its pipeline's order, row-major or column-major", key));
  const auto copy = std::make_shared<const PipelineBuilder>(body);
  parts_.back().arguments.push_back({key, copy});
}

void PipelineBuilder::set_input(const std::string& name, std::string address) {
  parts_.back().further_inputs.push_back({"inputs." + name, std::move(address), folder_});
}

void PipelineBuilder::lend_input(const std::string& name, const refocal_array& array) {
  parts_.back().further_inputs.push_back({"inputs." + name, CallerArray(array, order_, "the input " + name)});
}

Document PipelineBuilder::document() const {
  Document document = ArgumentReader(order_).read(*this);
  const Pipeline checked(document.value);
  // An array that a later one has replaced is dropped.
  std::map<std::string, CallerArray> used;
  for_each_address(document.value, [&](Value& reference) {
    if (const auto array = document.arrays.find(reference.text); array != document.arrays.end()) {
      used.insert(*array);
    } else {
      reference.text = platform::absolute_path(as_path(reference)).string();
    }
  });
  document.arrays = std::move(used);
  return document;
}

}  // namespace refocal::api
