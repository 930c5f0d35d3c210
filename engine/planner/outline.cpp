#include "engine/planner/outline.hpp"

#include <algorithm>

#include "engine/core/error.hpp"
#include "engine/planner/repacking.hpp"
#include "engine/planner/tiler.hpp"

namespace refocal {

Outline outline_of(const Plan& plan) {
  Outline outline{plan.rewrites};
  for (const Pass& pass : plan.passes) outline.passes.push_back({pass.end, pass.tile, pass.concurrency.streams});
  for (const Intermediate& stored : plan.intermediates) {
    if (stored.on_disk) outline.on_disk.push_back(stored.array);
  }
  return outline;
}

Graph graph_of(const Graph& folded, const Rewrites& rewrites) {
  Graph graph = rewrites.is_unfolded ? folded.unfolded() : folded;
  for (const std::size_t input : rewrites.unpacked) graph = with_unpacking(std::move(graph), input);
  for (const std::size_t output : rewrites.repacked) graph = with_repacking(std::move(graph), output);
  return graph;
}

Plan restore_plan(const Graph& folded, const Outline& outline, const Limits& limits) {
  const Graph graph = graph_of(folded, outline);
  const auto require = [](bool holds) {
    if (!holds) throw InputError("the plan to resume does not fit the pipeline");
  };
  const MemoryUse left{limits.caps.device - graph.constant_bytes(), limits.caps_per_device().host};
  std::vector<Pass> passes;
  std::size_t first = 0;
  for (const auto& [end, tile, streams] : outline.passes) {
    require(first < end && end <= graph.nodes.size());
    std::optional<Pass> pass = Tiler(as_it_runs(graph.slice(first, end), limits.fusion))
                                   .with_tile(tile, std::min(streams, limits.streams), left);
    if (!pass) break;
    first = pass->end = end;
    passes.push_back(std::move(*pass));
  }
  require(first == graph.nodes.size());
  Plan plan = assemble_plan(graph, outline, std::move(passes), limits, outline.on_disk);
  if (plan.peak.device > limits.caps.device || plan.workspace.host > limits.caps.host)
    refuse_caps(limits.caps, {plan.peak.device, plan.workspace.host}, " for the chunks of the unfinished run");
  return plan;
}

Shape chunks_saved(const Plan& plan, const Checkpoint& checkpoint) {
  Shape saved(plan.passes.size());
  const auto is_read_again = [&](const Intermediate& stored) {
    for (std::size_t reader = stored.first_pass + 1; reader <= stored.last_pass; ++reader) {
      const Pass& pass = plan.passes[reader];
      if (saved[reader] < pass.chunks && contains(pass.graph.inputs, stored.array)) return true;
    }
    return false;
  };
  for (std::size_t pass = std::min(checkpoint.pass + 1, saved.size()); pass-- > 0;) {
    const bool remakes = std::ranges::any_of(plan.intermediates, [&](const Intermediate& stored) {
      const bool is_kept = stored.on_disk && stored.last_pass >= checkpoint.pass;
      return stored.first_pass == pass && !is_kept && is_read_again(stored);
    });
    if (!remakes) saved[pass] = pass == checkpoint.pass ? checkpoint.chunk : plan.passes[pass].chunks;
  }
  return saved;
}

}  // namespace refocal
