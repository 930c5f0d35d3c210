#pragma once

#include "apps/refocal/commands.hpp"
#include "engine/engine.hpp"
#include "stages/pipeline.hpp"

namespace refocal::app {

/// Throws InputError.
Pipeline make_pipeline(Value document, const Overrides& overrides);

/// A pipeline and its input, read and checked. It touches no GPU, so that a mistake is reported at once.
struct Request {
  explicit Request(const PlanArguments& arguments);

  /// Tells of the pipeline's warnings and, unless `quiet`, of why no GPU is used.
  void tell_caveats(const Engine& engine, bool quiet) const;

  EngineSettings settings;
  std::unique_ptr<Source> source;
  Lowering lowering;
  /// The pipeline, the input and every array that an option names.
  std::vector<std::filesystem::path> files;
  RunIdentity identity;
};

}  // namespace refocal::app
