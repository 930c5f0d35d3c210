#include "engine/planning/graph.hpp"

#include <set>

#include "engine/core/error.hpp"

namespace refocal {
namespace {

void check_input(const Signature& signature, const std::vector<AxisUse>& uses, const ArraySpec& array) {
  REFOCAL_CHECK(uses.size() == array.rank());
  std::set<std::size_t> followed;
  for (const AxisUse& use : uses) {
    if (!use.follows) continue;
    REFOCAL_CHECK(*use.follows < signature.domain.size() && use.window.taps >= 1);
    REFOCAL_CHECK(followed.insert(*use.follows).second);
  }
}

void check_outputs(const Signature& signature) {
  REFOCAL_CHECK(!signature.outputs.empty());
  // All accumulating outputs lack the same axes, so that one order of chunks completes each tile before the next.
  std::set<std::set<std::size_t>> accumulated;
  for (const StepOutput& output : signature.outputs) {
    const std::set<std::size_t> kept(output.axes.begin(), output.axes.end());
    REFOCAL_CHECK(kept.size() == output.axes.size());
    if (output.accumulation == Accumulation::none) {
      for (std::size_t axis = 0; axis < signature.domain.size(); ++axis) {
        REFOCAL_CHECK(kept.contains(axis) || !signature.domain[axis].divisible);
      }
    } else {
      REFOCAL_CHECK(is_working(output.dtype.scalar));
      REFOCAL_CHECK(output.accumulation == Accumulation::sum || !output.dtype.complex);
      accumulated.insert(kept);
    }
  }
  REFOCAL_CHECK(accumulated.size() <= 1);
}

/// Whether a sink, or a node from `first` on, reads the array.
bool is_needed_from(const Graph& graph, std::size_t first, ArrayId array) {
  return contains(graph.outputs, array) ||
         std::ranges::any_of(std::span(graph.nodes).subspan(first),
                             [&](const Node& node) { return contains(node.inputs, array); });
}

/// The step that does `earlier` and then the graph's node `index`, if nothing else reads what lies between them.
std::shared_ptr<const Step> merge(const Graph& graph, const Node& earlier, std::size_t index) {
  const Node& later = graph.nodes[index];
  const bool chained = later.inputs.size() == 1 && earlier.outputs == later.inputs;
  if (!chained || is_needed_from(graph, index + 1, later.inputs[0])) return nullptr;
  return earlier.step->merged_with(*later.step);
}

}  // namespace

void Graph::add_seam() {
  if (!contains(seams, nodes.size())) seams.push_back(nodes.size());
}

ArrayId Graph::add_input(ArraySpec spec) {
  element_count(spec.shape);
  inputs.push_back(arrays.size());
  arrays.push_back(std::move(spec));
  return inputs.back();
}

std::vector<ArrayId> Graph::add(std::shared_ptr<const Step> step, std::vector<ArrayId> arguments) {
  const Signature& signature = step->signature();
  REFOCAL_CHECK(arguments.size() == signature.inputs.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    check_input(signature, signature.inputs[i], arrays.at(arguments[i]));
  }
  check_outputs(signature);
  std::vector<ArrayId> results;
  for (const StepOutput& output : signature.outputs) {
    Shape shape;
    for (const std::size_t axis : output.axes) shape.push_back(signature.domain.at(axis).extent);
    element_count(shape);
    results.push_back(arrays.size());
    arrays.push_back({std::move(shape), output.dtype});
  }
  nodes.push_back({std::move(step), std::move(arguments), results});
  return results;
}

ArrayId Graph::apply(std::shared_ptr<const Step> step, ArrayId argument) {
  REFOCAL_CHECK(step->signature().outputs.size() == 1);
  return add(std::move(step), {argument}).front();
}

std::vector<Node> Graph::take_back(std::size_t count) {
  REFOCAL_CHECK(count <= nodes.size());
  std::vector<Node> taken(nodes.end() - static_cast<Index>(count), nodes.end());
  nodes.resize(nodes.size() - count);
  std::erase_if(seams, [&](std::size_t seam) { return seam > nodes.size(); });
  return taken;
}

std::optional<ArrayId> Graph::repeat(const std::vector<Node>& chain) {
  std::optional<ArrayId> end;
  for (const Node& node : chain) end = apply(node.step, end.value_or(node.inputs.at(0)));
  return end;
}

Graph Graph::unfolded() const {
  Graph result;
  std::vector<ArrayId> new_ids(arrays.size());
  const auto renamed = [&](std::vector<ArrayId> ids) {
    for (ArrayId& id : ids) id = new_ids[id];
    return ids;
  };
  for (const ArrayId array : inputs) new_ids[array] = result.add_input(arrays[array]);
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node& node = nodes[index];
    if (contains(seams, index)) result.add_seam();
    std::vector<ArrayId> made = node.step->unfold(result, renamed(node.inputs));
    if (made.empty()) made = result.add(node.step, renamed(node.inputs));
    for (std::size_t i = 0; i < node.outputs.size(); ++i) new_ids[node.outputs[i]] = made.at(i);
  }
  result.outputs = renamed(outputs);
  return result;
}

Index Graph::constant_bytes() const {
  Index bytes = 0;
  for (const Node& node : nodes) bytes += node.step->constant_bytes();
  return bytes;
}

Graph Graph::slice(std::size_t first, std::size_t last) const {
  Graph part{.arrays = arrays};
  std::set<ArrayId> present;
  for (std::size_t index = first; index < last; ++index) {
    const Node& node = nodes[index];
    for (const ArrayId array : node.inputs) {
      if (present.insert(array).second) part.inputs.push_back(array);
    }
    for (const ArrayId array : node.outputs) {
      present.insert(array);
      if (is_needed_from(*this, last, array)) part.outputs.push_back(array);
    }
    if (auto merged = index == first ? nullptr : merge(*this, part.nodes.back(), index)) {
      part.nodes.back().step = std::move(merged);
      part.nodes.back().outputs = node.outputs;
    } else {
      part.nodes.push_back(node);
    }
  }
  return part;
}

}  // namespace refocal
