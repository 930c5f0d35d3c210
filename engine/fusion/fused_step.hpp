#pragma once

#include <map>
#include <vector>

#include "engine/core/gpu_traits.hpp"
#include "engine/graph/graph.hpp"

namespace refocal {

/// The nodes that cut frames, each by the array that it makes. A kernel reads their inputs in place of those arrays.
using Framings = std::map<ArrayId, const Node*>;

/// A node that makes the output of `last` in one generated kernel. The term's inputs are arrays of the graph, and it
/// must have a layout on this GPU. `steps` are those that the node stands for.
Node make_fused_node(const Node& last, Term term, const std::vector<std::shared_ptr<const Step>>& steps,
                     const Framings& framings, const GpuTraits& gpu);

}  // namespace refocal
