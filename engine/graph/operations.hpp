#pragma once

#include <map>

#include "engine/graph/graph.hpp"

namespace refocal {

/// An operation for each node of a graph. Nodes that have the same step share one.
using Operations = std::vector<std::shared_ptr<Operation>>;
using PreparedSteps = std::map<const Step*, std::shared_ptr<Operation>>;

/// Prepares the graph's steps on the device, but for those that `prepared` has already.
inline Operations prepare_operations(const Graph& graph, Device& device, PreparedSteps& prepared) {
  Operations operations;
  for (const Node& node : graph.nodes) {
    std::shared_ptr<Operation>& operation = prepared[node.step.get()];
    if (!operation) operation = node.step->prepare(device);
    operations.push_back(operation);
  }
  return operations;
}

/// Makes the plans that each node needs for a domain of the shape that it has in `domains`.
inline void reserve_for(const std::vector<Region>& domains, const Operations& operations) {
  for (std::size_t node = 0; node < operations.size(); ++node) {
    if (!is_empty(domains[node])) operations[node]->reserve(shape_of(domains[node]));
  }
}

}  // namespace refocal
