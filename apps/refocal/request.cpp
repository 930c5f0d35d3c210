#include "apps/refocal/request.hpp"

#include "apps/refocal/console.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "io/formats/raw.hpp"
#include "io/hdf5/provenance.hpp"
#include "io/hdf5/reader.hpp"
#include "stages/pipeline_file.hpp"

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

void name_own_file(Value& value, const std::string& file) {
  if (value.text.starts_with(":/")) value.text.insert(0, file);
  for (Value& item : value.items) name_own_file(item, file);
}

Value read_pipeline(const std::filesystem::path& file) {
  if (std::optional<Value> recorded = recorded_pipeline(file)) return std::move(*recorded);
  if (hdf5::is_hdf5(file))
    throw InputError(text("{} is an HDF5 file that records no pipeline; the pipeline comes first, and then the input",
                          file.string()));
  return read_document(file);
}

bool only_rearranges(const Value& document) {
  const Value* const stages = document.find("stage");
  return stages == nullptr || std::ranges::all_of(as_items(*stages), [](const Value& table) {
           return contains(std::array<std::string_view, 4>{"select", "transpose", "complex", "cast"},
                           stage_type_of(table).type);
         });
}

}  // namespace

Pipeline make_pipeline(Value document, const Overrides& overrides) {
  return Pipeline(overridden(std::move(document), overrides));
}

std::string flag_for(std::string key) {
  std::ranges::replace(key, '_', '-');
  return text("--{}", key);
}

std::optional<Value> recorded_pipeline(const std::filesystem::path& result) {
  const std::string toml = hdf5::read_recorded(result, hdf5::kPipelineAttribute);
  if (toml.empty()) return std::nullopt;
  Value document = parse_document(toml, {result.string()});
  name_own_file(document, weakly_canonical(absolute(result)).string());
  return document;
}

Recipe::Recipe(const PlanArguments& arguments)
    : file(arguments.pipeline), document(overridden(read_pipeline(file), arguments.overrides)), pipeline(document) {
  const std::optional<std::filesystem::path>& scratch = pipeline.settings().scratch;
  if (scratch && !is_directory(*scratch))
    throw InputError(text("scratch must be a folder, and {} is not", scratch->string()));
}

Request::Request(const Recipe& recipe, const TypedInput& typed) : settings(recipe.pipeline.settings()) {
  Input input = loader.open_input(typed);
  provenance.input = typed.absolute(input);
  if (hdf5::is_hdf5(input.address.file) && !is_raw_layout(input.address.dataset))
    provenance.attributes_from = input.address;
  provenance.keeps_values = only_rearranges(recipe.document);
  source = std::move(input.source);
  settings.between_files = true;
  settings.input_grain = source->grain();
  lowering = recipe.pipeline.lower(source->spec(), loader, std::move(input.axes));
  lowering.warnings.insert(lowering.warnings.begin(), loader.warnings().begin(), loader.warnings().end());
  identity = loader.identify(recipe.document, lowering.precision);
  loader.record(recipe.document, lowering.precision, provenance);
}

void Request::tell_warnings() const {
  for (const std::string& warning : lowering.warnings) tell("warning: " + warning);
}

void tell_why_no_gpu(const Engine& engine) {
  if (!engine.why_no_gpu().empty()) tell("using the CPU: " + engine.why_no_gpu());
}

}  // namespace refocal::app
