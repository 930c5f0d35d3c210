#include "apps/refocal/request.hpp"

#include "apps/refocal/console.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/platform/paths.hpp"
#include "io/output_formats.hpp"
#include "pipeline/migration.hpp"
#include "pipeline/pipeline_file.hpp"

namespace refocal::app {
namespace {

Value overridden(Value document, const Overrides& overrides) {
  for (const std::string& assignment : overrides.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      throw InputError(text("--set takes KEY=VALUE, such as stage.1.distance=0.02, not {}", assignment));
    }
    set_key(document, assignment.substr(0, equals), assignment.substr(equals + 1), {"--set " + assignment});
  }
  for (const auto& [key, typed] : overrides.engine) {
    if (!typed) continue;
    // A folder's name is text even if it looks like a number.
    if (key == "scratch") {
      set_text(document, "engine." + key, *typed, {flag_for(key)});
    } else {
      set_key(document, "engine." + key, *typed, {flag_for(key)});
    }
  }
  return document;
}

/// A recorded pipeline names arrays in its own file, and files from its folder.
void resolve_names(Value& value, const std::filesystem::path& result) {
  if (value.text.starts_with(":/")) {
    value.text.insert(0, result.string());
  } else if (value.text.starts_with("./") || value.text.starts_with("../")) {
    value.text = platform::normal_path(result.parent_path() / value.text).string();
  }
  for (Value& item : value.items) resolve_names(item, result);
}

Value read_pipeline(const std::filesystem::path& file) {
  if (std::optional<Value> recorded = recorded_pipeline(file)) return std::move(*recorded);
  if (read_record(file))
    throw InputError(
        text("{} holds data, and records no pipeline; the pipeline comes first, and then the input", file.string()));
  return read_document(file);
}

}  // namespace

Likeness likeness_of(const Lowering& lowering, const Lowering::Output& output, const TypedInput& input) {
  if (lowering.stages.empty() && input.selection.empty()) return Likeness::same_array;
  return output.keeps_values ? Likeness::same_quantity : Likeness::none;
}

Pipeline make_pipeline(Value document, const Overrides& overrides) {
  return Pipeline(overridden(std::move(document), overrides));
}

std::string flag_for(std::string key) {
  std::ranges::replace(key, '_', '-');
  return text("--{}", key);
}

std::optional<Value> recorded_pipeline(const std::filesystem::path& result) {
  const std::optional<ResultRecord> record = read_record(result);
  if (!record || record->pipeline.empty()) return std::nullopt;
  Value document = parse_document(record->pipeline, {result.string()});
  resolve_names(document, platform::real_path(result));
  return record->format == 1 ? migrate_format_1(std::move(document)) : document;
}

Recipe::Recipe(const PlanArguments& arguments)
    : file(arguments.pipeline), document(overridden(read_pipeline(file), arguments.overrides)), pipeline(document) {
  const std::optional<std::filesystem::path>& scratch = pipeline.settings().scratch;
  if (scratch && !is_directory(*scratch))
    throw InputError(text("scratch must be a folder, and {} is not", scratch->string()));
}

Request::Request(const Recipe& recipe, const TypedInput& typed) : settings(recipe.pipeline.settings()) {
  Input input = loader.open_input(typed);
  content.provenance.input = TypedInput{input.address, typed.selection}.under_name(typed.address.file.filename());
  if (is_in_hdf5(input.address)) content.provenance.attributes_from = input.address;
  source = std::move(input.source);
  settings.between_files = true;
  lowering = recipe.pipeline.lower(source->spec(), loader, std::move(input.axes));
  for (const Source* each : lowering.sources(*source)) settings.input_layouts.push_back(each->chunk_layout());
  for (const Lowering::Output& output : lowering.outputs) {
    content.outputs.push_back(
        {output.spec, output.axes, output.is_stored_by_name ? output.name : "", likeness_of(lowering, output, typed)});
  }
  lowering.warnings.insert(lowering.warnings.begin(), loader.warnings().begin(), loader.warnings().end());
  identity = loader.identify(recipe.document, lowering.uniform_precision);
}

void Request::tell_warnings() const {
  for (const std::string& warning : lowering.warnings) tell("warning: " + warning);
}

void tell_why_no_gpu(const Engine& engine) {
  if (!engine.why_no_gpu().empty()) tell("using the CPU: " + engine.why_no_gpu());
}

}  // namespace refocal::app
