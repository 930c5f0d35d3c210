#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/graph/step.hpp"

namespace refocal {

struct Node {
  std::shared_ptr<const Step> step;
  std::vector<ArrayId> inputs;
  std::vector<ArrayId> outputs;
};

/// Steps in the order in which they run, and the arrays between them.
struct Graph {
  std::vector<ArraySpec> arrays;
  std::vector<Node> nodes;
  /// Read from sources, in this order.
  std::vector<ArrayId> inputs;
  /// Written to sinks, in this order. Each is made by a step.
  std::vector<ArrayId> outputs;
  /// Nodes before which a pass may end although more would fit, in ascending order.
  std::vector<std::size_t> pass_boundaries;

  /// Suggests ending a pass here, because what follows needs the whole of something that comes before.
  void suggest_pass_boundary();

  ArrayId add_input(ArraySpec spec);
  /// An array that nothing makes. The nodes that read it must be taken back before the graph runs.
  ArrayId add_placeholder(ArraySpec spec);

  /// Checks the step's signature against its arguments, and returns its outputs.
  std::vector<ArrayId> add(std::shared_ptr<const Step> step, std::vector<ArrayId> arguments);

  /// For a step with one input and one output.
  ArrayId apply(std::shared_ptr<const Step> step, ArrayId argument);

  /// Removes the last nodes, whose outputs nothing may need, and returns them.
  std::vector<Node> take_back(std::size_t count);

  /// Adds a chain of steps again, from the same array. Returns its end, or nothing if it has no steps.
  std::optional<ArrayId> repeat(const std::vector<Node>& chain);

  /// Adds another graph's nodes and pass boundaries, with these arrays as its inputs. Returns its outputs.
  std::vector<ArrayId> splice(const Graph& other, const std::vector<ArrayId>& arguments);
  /// For each array, whether one of `results` depends on it.
  [[nodiscard]] std::vector<bool> needed_for(const std::vector<ArrayId>& results) const;
  /// Keeps only these nodes, in this order, each with the pass boundary before it.
  void keep_nodes(const std::vector<std::size_t>& order);
  /// Removes the nodes that no output depends on.
  void prune();

  /// With each step unfolded that can be. Inputs and outputs keep their order, but not their ids.
  [[nodiscard]] Graph unfolded() const;

  /// What the steps keep on the device. A step that several nodes have counts once.
  [[nodiscard]] Index constant_bytes() const;

  /// Replaces each step that works for the next alone by one that does both, where there is such a step.
  void merge_chains();

  /// Nodes [first, last) as a graph of their own. Arrays keep their ids.
  [[nodiscard]] Graph slice(std::size_t first, std::size_t last) const;
};

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

}  // namespace refocal
