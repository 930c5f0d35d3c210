#include "engine/live/flow.hpp"

#include <cmath>
#include <limits>

namespace refocal {
namespace {

constexpr double kAtTheEnd = std::numeric_limits<double>::infinity();

[[noreturn]] void refuse_whole_axis() {
  throw NeedsTheEnd(
      "needs all of the stream's frames at once, and a stream has no end; put a frame stage before it, which cuts "
      "the stream into pieces that it can work along");
}

class FlowTracer {
 public:
  FlowTracer(const Graph& graph, const Endless& endless)
      : endless_(endless), flow_{.graph = {.arrays = graph.arrays, .inputs = graph.inputs}} {
    flow_.arrays.resize(graph.arrays.size());
    for (const auto& [array, axis] : endless.roots) flow_.arrays[array].axis = axis;
    for (const auto& count : endless.counts) flow_.arrays[count.first].known_after = kAtTheEnd;
    for (Node node : graph.nodes) {
      for (ArrayId& array : node.inputs) array = renamed(array);
      add_or_unfold(node);
    }
    for (const ArrayId array : graph.outputs) flow_.graph.outputs.push_back(renamed(array));
  }

  Flow take() && { return std::move(flow_); }

 private:
  [[nodiscard]] ArrayId renamed(ArrayId array) const {
    const auto found = new_ids_.find(array);
    return found != new_ids_.end() ? found->second : array;
  }

  /// A loop that looks along the axis takes frames only round by round.
  void add_or_unfold(const Node& node) {
    if (endless_.positional.contains(node.step) && add_unfolded(node)) return;
    try {
      add(node);
    } catch (const NeedsTheEnd&) {
      if (!add_unfolded(node)) throw;
    }
  }

  bool add_unfolded(const Node& node) {
    Graph parts{.arrays = flow_.graph.arrays};
    const std::vector<ArrayId> made = node.step->unfold(parts, node.inputs);
    if (made.empty()) return false;
    flow_.graph.arrays = parts.arrays;
    flow_.arrays.resize(parts.arrays.size());
    for (const Node& part : parts.nodes) add(part);
    for (std::size_t i = 0; i < made.size(); ++i) {
      new_ids_[node.outputs[i]] = made[i];
      flow_.arrays[node.outputs[i]] = flow_.arrays[made[i]];
    }
    return true;
  }

  void add(const Node& node) {
    const NodeFlow role = role_of(node);
    ArrayFlow made = joined_inputs(node, role);
    if (role.kind != NodeFlow::Kind::once && !role.is_plain()) made.delays.insert(flow_.nodes.size());
    const Signature& signature = node.step->signature();
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      const std::vector<std::size_t>& axes = signature.outputs[i].axes;
      if (role.kind == NodeFlow::Kind::frames) made.axis = std::ranges::find(axes, role.axis) - axes.begin();
      flow_.arrays[node.outputs[i]] = made;
    }
    flow_.nodes.push_back(role);
    flow_.graph.nodes.push_back(node);
  }

  /// How the node uses its endless inputs, which must be alike, and the nominal length of one of them.
  [[nodiscard]] std::optional<std::pair<AxisUse, Index>> use_of_frames(const Node& node) const {
    std::optional<std::pair<AxisUse, Index>> found;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const std::optional<std::size_t> axis = flow_.arrays[node.inputs[i]].axis;
      if (!axis) continue;
      const AxisUse& use = node.step->signature().inputs[i][*axis];
      if (found && (found->first.follows != use.follows || found->first.window != use.window)) refuse_whole_axis();
      found = {use, flow_.graph.arrays[node.inputs[i]].shape[*axis]};
    }
    return found;
  }

  [[nodiscard]] NodeFlow role_of(const Node& node) const {
    const auto found = use_of_frames(node);
    if (!found) return {};
    const auto& [use, inputs] = *found;
    if (!use.follows || use.window.stride <= 0) refuse_whole_axis();
    const Signature& signature = node.step->signature();
    const std::size_t axis = *use.follows;
    const DomainAxis& along = signature.domain[axis];
    check_other_inputs(node, axis);
    if (endless_.heads.contains(node.step) || (!along.divisible && along.extent == 1 && use.window.taps == 1))
      return {NodeFlow::Kind::head, axis, Pace(use.window, inputs, inputs - use.window.offset)};
    if (!along.divisible) refuse_whole_axis();
    if (endless_.totals.contains(node.step)) return {NodeFlow::Kind::total, axis};
    for (const StepOutput& output : signature.outputs) {
      if (!contains(output.axes, axis)) refuse_whole_axis();
    }
    const Pace pace(use.window, inputs, along.extent);
    if (use.window.boundary == Boundary::circular && !pace.is_pointwise()) {
      throw NeedsTheEnd(
          "wraps round from the stream's last frames to its first, and a stream has no end; choose another boundary");
    }
    if (const Index extra = pace.length(inputs) - along.extent; extra < 0 || extra >= use.window.divisor)
      refuse_whole_axis();
    return {NodeFlow::Kind::frames, axis, pace, endless_.positional.contains(node.step)};
  }

  void check_other_inputs(const Node& node, std::size_t axis) const {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const ArrayFlow& input = flow_.arrays[node.inputs[i]];
      if (input.axis) continue;
      if (std::isinf(input.known_after)) {
        throw NeedsTheEnd(
            "needs a result of all of the stream's frames before it can work on the first; give that as a further "
            "input, or take it from the first frames with a select, or cut the stream into pieces with a frame stage");
      }
      if (std::ranges::count(node.step->signature().inputs[i], std::optional(axis), &AxisUse::follows) > 0) {
        throw NeedsTheEnd(
            "has values for a fixed number of frames, and a stream has no end; put a frame stage before it, which "
            "cuts the stream into pieces of that many");
      }
    }
  }

  /// When the node's outputs come, but for their axis.
  [[nodiscard]] ArrayFlow joined_inputs(const Node& node, const NodeFlow& role) const {
    ArrayFlow all{.lead = kAtTheEnd};
    for (const ArrayId array : node.inputs) {
      const ArrayFlow& input = flow_.arrays[array];
      all.delays.insert(input.delays.begin(), input.delays.end());
      all.known_after = std::max(all.known_after, input.known_after);
      if (!input.axis) continue;
      all.rate = input.rate;
      all.lag = std::max(all.lag, input.lag);
      all.lead = std::min(all.lead, input.lead);
    }
    if (role.kind == NodeFlow::Kind::once) return all;
    const double rate = role.pace.rate();
    all.lag = (std::max(all.lag, all.rate * all.known_after) + role.pace.lag()) * rate;
    all.lead = (all.lead + role.pace.lead()) * rate;
    all.rate *= rate;
    const auto picked = static_cast<double>(node.step->signature().domain[role.axis].extent);
    all.known_after = role.kind == NodeFlow::Kind::head ? (picked + all.lag) / all.rate : 0;
    if (role.kind == NodeFlow::Kind::total) all.known_after = kAtTheEnd;
    return all;
  }

  const Endless& endless_;
  Flow flow_;
  std::map<ArrayId, ArrayId> new_ids_;
};

}  // namespace

Flow trace_flow(const Graph& graph, const Endless& endless) { return FlowTracer(graph, endless).take(); }

}  // namespace refocal
