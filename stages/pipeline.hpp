#pragma once

#include <vector>

#include "engine/settings.hpp"
#include "stages/stage.hpp"

namespace refocal {

/// By a [[stage]] table's `type` and `method`. Throws InputError.
const StageType& stage_type_of(const Value& table);

/// The [[stage]] tables of a document, to change them.
std::vector<Value*> stage_tables(Value& document);

/// A document that Pipeline has accepted, with each stage's defaults written out.
Value with_defaults(Value document);

/// Stages and engine settings, checked as far as they can be without an input.
class Pipeline {
 public:
  /// Takes what a pipeline file holds. Throws InputError.
  explicit Pipeline(const Value& document);

  [[nodiscard]] const EngineSettings& settings() const { return settings_; }

  /// The steps for such an input. It is the graph's first input, and the result its first output.
  [[nodiscard]] Lowering lower(const ArraySpec& input, ArrayLoader& loader, std::vector<Axis> axes = {}) const;

 private:
  struct Stage {
    const StageType* type = nullptr;
    Options options;
  };

  EngineSettings settings_;
  std::optional<Scalar> precision_;
  std::vector<Stage> stages_;
};

}  // namespace refocal
