#pragma once

#include <map>
#include <optional>

#include "engine/core/gpu_traits.hpp"
#include "engine/graph/graph.hpp"

namespace refocal {

/// Says that steps may become kernels that are compiled at run time.
struct Fusion {
  GpuTraits gpu;
  /// Steps with a smaller domain keep their own kernels, because compiling would take far longer than it saves.
  Index min_elements = 0;

  /// The steps that were joined, and the form of their tree.
  using Recipe = std::pair<std::vector<std::shared_ptr<const Step>>, std::string>;
  using Made = std::map<Recipe, std::shared_ptr<const Step>>;
  /// The rounds of an unrolled loop share their steps, so that a device has each one's constants once. This makes them
  /// share the fused steps too.
  std::shared_ptr<Made> made = std::make_shared<Made>();
};

/// Gives a pass's steps as they run. With `fusion`, each step that has a term takes in the steps that work for it
/// alone, as far as one kernel can hold them. The steps that are left are then merged where they can be.
Graph as_it_runs(Graph pass, const std::optional<Fusion>& fusion);

/// Whether any step of the graph would become a generated kernel.
bool needs_compiler(const Graph& graph, const Fusion& fusion);

}  // namespace refocal
