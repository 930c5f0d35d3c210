#pragma once

#include "engine/settings.hpp"
#include "pipeline/lowering.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal {

/// The keys at the top of a pipeline file.
const OptionTable& top_level_keys();

/// Further inputs, stages and engine settings, checked as far as they can be without the main input.
class Pipeline {
 public:
  /// Takes what a pipeline file holds. Throws InputError.
  explicit Pipeline(const Value& document);

  [[nodiscard]] const EngineSettings& settings() const { return settings_; }

  /// The steps for such a main input. Throws InputError.
  [[nodiscard]] Lowering lower(const ArraySpec& input, ArrayLoader& loader, std::vector<Axis> axes = {}) const;

 private:
  EngineSettings settings_;
  std::optional<Scalar> precision_;
  std::vector<Value> inputs_;
  std::vector<StageCall> stages_;
};

}  // namespace refocal
