#include "engine/runtime/set_up.hpp"

namespace refocal {

void compile_steps(const std::vector<const Pass*>& passes, Workspace& workspace) {
  const std::optional<GpuTraits> gpu = workspace.device().gpu();
  if (!gpu) return;
  std::vector<const Step*> steps;
  for (const Pass* const pass : passes) {
    for (const Node& node : pass->graph.nodes) steps.push_back(node.step.get());
  }
  workspace.executor().parallel_for(std::ssize(steps), [&](Index step) { steps[step]->compile(gpu->capability); });
}

Worker make_worker(const Pass& pass, Workspace& workspace, PreparedSteps& prepared) {
  return {&workspace, prepare_operations(pass.graph, workspace.device(), prepared)};
}

}  // namespace refocal
