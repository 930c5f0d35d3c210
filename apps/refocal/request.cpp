#include "apps/refocal/request.hpp"

#include "apps/refocal/console.hpp"
#include "apps/refocal/file_loader.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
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

}  // namespace

Pipeline make_pipeline(Value document, const Overrides& overrides) {
  return Pipeline(overridden(std::move(document), overrides));
}

std::string flag_for(std::string key) {
  std::ranges::replace(key, '_', '-');
  return text("--{}", key);
}

Request::Request(const PlanArguments& arguments) : files{arguments.pipeline} {
  const Value document = overridden(read_document(arguments.pipeline), arguments.overrides);
  const Pipeline pipeline(document);
  settings = pipeline.settings();
  settings.between_files = true;
  if (settings.scratch && !is_directory(*settings.scratch)) {
    throw InputError(text("scratch must be a folder, and {} is not", settings.scratch->string()));
  }
  FileLoader loader(files);
  const Address input = Address::parse(arguments.input);
  source = loader.open_input(input);
  lowering = pipeline.lower(source->spec(), loader, hdf5::read_axes(input));
  identity = loader.identify(document, lowering.precision);
}

void Request::tell_caveats(const Engine& engine, bool quiet) const {
  for (const std::string& warning : lowering.warnings) tell("warning: " + warning);
  if (!quiet && !engine.why_no_gpu().empty()) tell("using the CPU: " + engine.why_no_gpu());
}

}  // namespace refocal::app
