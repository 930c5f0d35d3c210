#pragma once

#include "apps/refocal/commands.hpp"
#include "apps/refocal/file_loader.hpp"
#include "engine/engine.hpp"
#include "pipeline/pipeline.hpp"

namespace refocal::app {

/// Throws InputError.
Pipeline make_pipeline(Value document, const Overrides& overrides);

/// The pipeline that a result has recorded, with the defaults of its format and its arrays named so that they can be
/// found. Nothing for other files. Throws InputError.
std::optional<Value> recorded_pipeline(const std::filesystem::path& result);

/// A pipeline as the command line has changed it, checked as far as it can be without an input.
struct Recipe {
  explicit Recipe(const PlanArguments& arguments);

  std::filesystem::path file;
  Value document;
  Pipeline pipeline;
};

/// A pipeline and its input, read and checked. It touches no GPU, so that a mistake is reported at once.
struct Request {
  Request(const Recipe& recipe, const TypedInput& typed);

  void tell_warnings() const;

  EngineSettings settings;
  FileLoader loader;
  std::unique_ptr<Source> source;
  Lowering lowering;
  RunIdentity identity;
  /// It lacks the readings, and the recorded pipeline, whose names depend on where the result goes.
  ResultContent content;
};

Likeness likeness_of(const Lowering& lowering, const Lowering::Output& output, const TypedInput& input);

/// Says why, if no GPU is used although none was ruled out.
void tell_why_no_gpu(const Engine& engine);

}  // namespace refocal::app
