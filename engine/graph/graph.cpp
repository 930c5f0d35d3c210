#include "engine/graph/graph.hpp"

#include <map>
#include <ranges>
#include <set>
#include <utility>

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
      const bool is_wide_integer = output.dtype == DType{Scalar::int64} || output.dtype == DType{Scalar::uint64};
      REFOCAL_CHECK(is_working(output.dtype.scalar) || (is_wide_integer && output.accumulation != Accumulation::sum));
      REFOCAL_CHECK(output.accumulation == Accumulation::sum || !output.dtype.complex);
      accumulated.insert(kept);
    }
  }
  REFOCAL_CHECK(accumulated.size() <= 1);
}

/// For each array, the last node that reads it: 0 if none does, and past the end if a sink does.
std::vector<std::size_t> last_readers(const Graph& graph) {
  std::vector<std::size_t> readers(graph.arrays.size());
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const ArrayId array : graph.nodes[index].inputs) readers[array] = index;
  }
  for (const ArrayId array : graph.outputs) readers[array] = graph.nodes.size();
  return readers;
}

/// Calls add(node, its inputs in `to`) for each node of `from`, whose inputs are `arguments`. Returns its outputs.
template <class Add>
std::vector<ArrayId> copy_nodes(const Graph& from, const std::vector<ArrayId>& arguments, Graph& to, const Add& add) {
  std::map<ArrayId, ArrayId> new_ids;
  const auto renamed = [&](std::vector<ArrayId> ids) {
    for (ArrayId& id : ids) id = new_ids.at(id);
    return ids;
  };
  for (std::size_t i = 0; i < from.inputs.size(); ++i) new_ids[from.inputs[i]] = arguments.at(i);
  for (std::size_t index = 0; index < from.nodes.size(); ++index) {
    const Node& node = from.nodes[index];
    if (std::ranges::binary_search(from.pass_boundaries, index)) to.suggest_pass_boundary();
    const std::vector<ArrayId> made = add(node, renamed(node.inputs));
    for (std::size_t i = 0; i < node.outputs.size(); ++i) new_ids[node.outputs[i]] = made.at(i);
  }
  return renamed(from.outputs);
}

}  // namespace

void Graph::suggest_pass_boundary() {
  if (pass_boundaries.empty() || pass_boundaries.back() != nodes.size()) pass_boundaries.push_back(nodes.size());
}

ArrayId Graph::add_input(ArraySpec spec) {
  element_count(spec.shape);
  inputs.push_back(arrays.size());
  arrays.push_back(std::move(spec));
  return inputs.back();
}

ArrayId Graph::add_placeholder(ArraySpec spec) {
  arrays.push_back(std::move(spec));
  return arrays.size() - 1;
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
  std::erase_if(pass_boundaries, [&](std::size_t pass_boundary) { return pass_boundary > nodes.size(); });
  return taken;
}

std::optional<ArrayId> Graph::repeat(const std::vector<Node>& chain) {
  std::optional<ArrayId> end;
  for (const Node& node : chain) end = apply(node.step, end.value_or(node.inputs.at(0)));
  return end;
}

std::vector<ArrayId> Graph::splice(const Graph& other, const std::vector<ArrayId>& arguments) {
  return copy_nodes(other, arguments, *this,
                    [&](const Node& node, const std::vector<ArrayId>& renamed) { return add(node.step, renamed); });
}

std::vector<bool> Graph::needed_for(const std::vector<ArrayId>& results) const {
  std::vector<bool> is_needed(arrays.size());
  for (const ArrayId array : results) is_needed[array] = true;
  for (const Node& node : std::views::reverse(nodes)) {
    if (std::ranges::none_of(node.outputs, [&](ArrayId array) { return is_needed[array]; })) continue;
    for (const ArrayId array : node.inputs) is_needed[array] = true;
  }
  return is_needed;
}

void Graph::keep_nodes(const std::vector<std::size_t>& order) {
  std::vector<Node> old_nodes = std::exchange(nodes, {});
  const std::vector<std::size_t> old_boundaries = std::exchange(pass_boundaries, {});
  std::size_t next = 0;
  for (const std::size_t index : order) {
    // A pass boundary before nodes that are left out passes on to the next one that is kept.
    const auto pass_boundary = std::ranges::lower_bound(old_boundaries, std::min(next, index));
    if (pass_boundary != old_boundaries.end() && *pass_boundary <= index) suggest_pass_boundary();
    nodes.push_back(std::move(old_nodes.at(index)));
    next = index + 1;
  }
}

void Graph::prune() {
  const std::vector<bool> is_needed = needed_for(outputs);
  std::vector<std::size_t> kept;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (std::ranges::any_of(nodes[index].outputs, [&](ArrayId array) { return is_needed[array]; }))
      kept.push_back(index);
  }
  keep_nodes(kept);
}

Graph Graph::unfolded() const {
  Graph result;
  for (const ArrayId array : inputs) result.add_input(arrays[array]);
  result.outputs = copy_nodes(*this, result.inputs, result, [&](const Node& node, const std::vector<ArrayId>& renamed) {
    std::vector<ArrayId> made = node.step->unfold(result, renamed);
    return made.empty() ? result.add(node.step, renamed) : made;
  });
  return result;
}

Index Graph::constant_bytes() const {
  Index bytes = 0;
  std::set<const Step*> counted;
  for (const Node& node : nodes) bytes += counted.insert(node.step.get()).second ? node.step->constant_bytes() : 0;
  return bytes;
}

void Graph::merge_chains() {
  const std::vector<std::size_t> last_reader = last_readers(*this);
  for (std::size_t index = 0; Node & node : std::exchange(nodes, {})) {
    const bool is_chained = index > 0 && node.inputs.size() == 1 && nodes.back().outputs == node.inputs &&
                            last_reader[node.inputs[0]] == index;
    if (auto merged = is_chained ? nodes.back().step->merged_with(*node.step) : nullptr) {
      nodes.back().step = std::move(merged);
      nodes.back().outputs = node.outputs;
    } else {
      nodes.push_back(std::move(node));
    }
    ++index;
  }
}

Graph Graph::slice(std::size_t first, std::size_t last) const {
  const std::vector<std::size_t> last_reader = last_readers(*this);
  Graph part{.arrays = std::vector<ArraySpec>(arrays.size())};
  std::set<ArrayId> present;
  for (std::size_t index = first; index < last; ++index) {
    const Node& node = nodes[index];
    for (const ArrayId array : node.inputs) {
      if (present.insert(array).second) part.inputs.push_back(array);
      part.arrays[array] = arrays[array];
    }
    for (const ArrayId array : node.outputs) {
      present.insert(array);
      if (last_reader[array] >= last) part.outputs.push_back(array);
      part.arrays[array] = arrays[array];
    }
    part.nodes.push_back(node);
  }
  return part;
}

}  // namespace refocal
