#pragma once

#include "pipeline/endless_axis.hpp"
#include "pipeline/stage_call.hpp"

namespace refocal {

/// A stage after it has been lowered.
struct LoweredStage {
  const StageCall* call = nullptr;
  Scope::Entry entry;
  /// The graph's nodes before this are those of this stage and the earlier ones.
  std::size_t end = 0;
};

/// A StreamRefusal that says which of the pipeline's stages it came from, or from whose body.
class RefusedStage : public StreamRefusal {
 public:
  RefusedStage(const StreamRefusal& refusal, std::size_t stage) : StreamRefusal(refusal), place(stage) {}

  std::size_t place;
};

/// Lowers stages in order, each from the one before unless it names another input. The first takes `start`. Their
/// names stay in the builder's scope. Throws InputError, also for a stage that nothing uses. It can stop
/// after `count` of them, as though the others were to follow.
std::vector<LoweredStage> lower_stages(const std::vector<StageCall>& calls, const Scope::Entry& start,
                                       GraphBuilder& builder, std::optional<std::size_t> count = {});

/// Lowers the body of the stage that is being lowered. Within it, that stage's name stands for `input`.
Variable lower_body(const Value& body, const Variable& input, GraphBuilder& builder);

}  // namespace refocal
