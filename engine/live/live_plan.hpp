#pragma once

#include "engine/live/flow.hpp"
#include "engine/planner/planner.hpp"

namespace refocal {

/// A pass that runs on frames as they come. A step that is not plain has one to itself, so that its input's history
/// is kept and not computed again.
struct LivePass {
  /// Its tile has a power of two of frames, and cuts no other axis that is accumulated.
  Pass pass;
  /// The axis is that of the last step's domain.
  NodeFlow flow;
  /// For a total: how its chunks are joined, for each output.
  std::vector<Accumulation> accumulations;

  [[nodiscard]] Index nominal_frames() const { return pass.last_step().domain[flow.axis].extent; }
};

/// The memory of an array that lasts between passes.
struct RingPlan {
  /// The frames that it holds of an endless array. It holds any other whole.
  Index capacity = 0;
  bool on_device = false;
};

/// Steps that run once, as an ordinary job. Its plan may give the arrays other ids.
struct OnceJob {
  Plan plan;
  std::vector<ArrayId> inputs;
  std::vector<ArrayId> outputs;
};

struct LivePlan {
  Flow flow;
  /// The inputs that count a total's frames, each with that total's first output.
  std::map<ArrayId, ArrayId> counts;
  /// The steps that depend on no frame. Only they read the further inputs.
  std::optional<OnceJob> opening;
  /// All have the same streams, and the same bytes for each, so their chunks can take turns there.
  std::vector<LivePass> passes;
  /// Each of these runs once, when the heads and totals that it reads are complete.
  std::vector<OnceJob> later;
  std::map<ArrayId, RingPlan> rings;
  MemoryUse peak;
};

/// Plans a graph whose first input is endless, for one device. If the frames are `resident`, they and the results stay
/// on the device. Throws InputError.
LivePlan make_live_plan(const Graph& graph, const Endless& endless, const Limits& limits, bool resident);

}  // namespace refocal
