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
  Worker worker{&workspace};
  for (const Node& node : pass.graph.nodes) {
    std::shared_ptr<Operation>& operation = prepared[node.step.get()];
    if (!operation) operation = node.step->prepare(workspace.device());
    worker.operations.push_back(operation);
  }
  return worker;
}

void reserve_for(const Coverage& chunk, const Worker& worker) {
  for (std::size_t node = 0; node < worker.operations.size(); ++node) {
    if (!is_empty(chunk.nodes[node])) worker.operations[node]->reserve(shape_of(chunk.nodes[node]));
  }
}

}  // namespace refocal
