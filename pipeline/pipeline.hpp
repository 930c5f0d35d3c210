#pragma once

#include "engine/settings.hpp"
#include "pipeline/ending.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal {

struct MainBranch;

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

  /// The steps for a stream of such frames, along a first axis of a nominal length, which is near `max_length` or
  /// below. `axes` include that one, with its first two coordinates. Throws InputError, also if a stage needs the
  /// stream's end, and is neither the last nor one whose result has a fixed size.
  [[nodiscard]] StreamLowering lower_stream(const ArraySpec& frame, ArrayLoader& loader, std::vector<Axis> axes = {},
                                            Index max_length = Index{1} << 40) const;

 private:
  /// With a `tail`, it has only the stages before that one. It then has no main output, and is not pruned.
  [[nodiscard]] CutLowering lower_graph(const ArraySpec& input, ArrayLoader& loader, std::vector<Axis> axes,
                                        std::shared_ptr<Endless> endless, std::optional<std::size_t> tail = {}) const;
  /// For a run on this many of a stream's frames.
  [[nodiscard]] CutLowering lower_frames(Index frames, const ArraySpec& frame, ArrayLoader& loader,
                                         std::vector<Axis> axes) const;
  /// The same pipeline without the stages and inputs that are not on this branch.
  [[nodiscard]] Pipeline only(const MainBranch& branch) const;

  EngineSettings settings_;
  std::optional<Scalar> precision_;
  std::vector<Value> inputs_;
  std::vector<StageCall> stages_;
};

}  // namespace refocal
