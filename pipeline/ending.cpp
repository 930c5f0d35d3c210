#include "pipeline/ending.hpp"

#include <ranges>

#include "engine/live/flow.hpp"
#include "ops/layout/rearrange.hpp"

namespace refocal {
namespace {

ArrayId with_axis_moved(Graph& graph, ArrayId array, std::size_t from, std::size_t to) {
  std::vector<Slice> slices = whole_slices(graph.arrays[array].shape);
  const Slice moved = slices[from];
  slices.erase(slices.begin() + static_cast<Index>(from));
  slices.insert(slices.begin() + static_cast<Index>(to), moved);
  return graph.apply(make_rearrange("copy", graph.arrays[array], slices), array);
}

/// Walks back from the results, but not through the `stops`. Returns those that it meets, each with the nodes that read
/// it on the way. A result counts as read by null.
std::map<ArrayId, std::vector<const Node*>> walk_back(const Graph& graph, const std::vector<ArrayId>& results,
                                                      const std::vector<ArrayId>& stops) {
  std::map<ArrayId, std::vector<const Node*>> met;
  std::vector<bool> is_needed(graph.arrays.size());
  const auto need = [&](ArrayId array, const Node* reader) {
    if (contains(stops, array)) return met[array].push_back(reader);
    is_needed[array] = true;
  };
  for (const ArrayId array : results) need(array, nullptr);
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](ArrayId array) { return is_needed[array]; })) continue;
    for (const ArrayId array : node.inputs) need(array, &node);
  }
  return met;
}

class EndingPlanner {
 public:
  EndingPlanner(CutLowering live, Endless& endless)
      : lowering_(std::move(live.lowering)),
        cuts_(std::move(live.cuts)),
        endless_(endless),
        flow_(trace_flow(lowering_.graph, endless)) {}

  StreamLowering plan(const std::optional<TrialRuns>& runs) && {
    for (const ArrayId array : lowering_.graph.outputs)
      results_.push_back({.output = results_.size(), .waits_for_head = waits_for_head(array)});
    if (runs) keep_for_tail(runs->shorter, add_tail_results(*runs));
    keep_for_heads();
    if (kept_.empty()) return {std::move(lowering_)};
    const auto ending = std::make_shared<Ending>(Ending{.results = std::move(results_)});
    Graph& graph = lowering_.graph;
    for (auto& [cut, kept] : kept_) {
      // A stream needs one step at least, and a tail may be the whole pipeline.
      const bool is_copied = kept.axis != 0 || (kept.is_for_tail && cuts_[cut] == graph.inputs.front());
      kept.output = graph.outputs.size();
      graph.outputs.push_back(is_copied ? with_axis_moved(graph, cuts_[cut], kept.axis, 0) : cuts_[cut]);
      ending->kept.push_back(kept);
    }
    endless_.kept_outputs = kept_.size();
    graph.prune();
    return {std::move(lowering_), ending};
  }

 private:
  /// A head of one frame does not count, as nothing is left if that is cut short.
  [[nodiscard]] bool waits_for_head(ArrayId array) const {
    return std::ranges::any_of(flow_.arrays[array].delays, [&](std::size_t node) {
      const NodeFlow& role = flow_.nodes[node];
      return role.kind == NodeFlow::Kind::head &&
             flow_.graph.nodes[node].step->signature().domain[role.axis].extent > 1;
    });
  }

  Ending::Kept& keep(std::size_t cut) {
    const Ending::Kept kept{
        .cut = cut, .axis = flow_.arrays[cuts_[cut]].axis.value_or(0), .waits_for_head = waits_for_head(cuts_[cut])};
    return kept_.try_emplace(cut, kept).first->second;
  }

  /// Puts the tail's outputs and readings where a run has them, and returns their arrays in the shorter run.
  std::vector<ArrayId> add_tail_results(const TrialRuns& runs) {
    const Lowering& run = runs.shorter.lowering;
    const std::vector<Ending::Result> live = std::exchange(results_, {});
    const std::vector<Lowering::Output> live_outputs = std::exchange(lowering_.outputs, run.outputs);
    const std::size_t live_readings = std::exchange(lowering_.readings, run.readings).size();
    std::vector<ArrayId> arrays;
    for (std::size_t next = 0; const ArrayId array : run.graph.outputs) {
      // The main output is first, and is the tail's. The other outputs, and the readings, are in the stages' order.
      const std::size_t index = results_.size();
      const bool is_output = index < run.outputs.size();
      if (is_output ? index > 0 && index <= live_outputs.size() : index - run.outputs.size() < live_readings) {
        if (is_output) lowering_.outputs[index] = live_outputs[next];
        results_.push_back(live[next++]);
        continue;
      }
      const Graph& longer = runs.longer.lowering.graph;
      Ending::Result& result = results_.emplace_back(Ending::Result{.spec = run.graph.arrays[array]});
      for (const std::size_t axis : axes_that_differ(result.spec, longer.arrays[longer.outputs[index]])) {
        result.axis = result.axis.value_or(axis);
        if (is_output) lowering_.outputs[index].axes[axis] = even_axis(run.outputs[index].axes[axis], {});
      }
      arrays.push_back(array);
    }
    lowering_.precision = run.precision;
    lowering_.uniform_precision = run.uniform_precision;
    return arrays;
  }

  void keep_for_tail(const CutLowering& run, const std::vector<ArrayId>& results) {
    std::vector<ArrayId> stops;
    for (std::size_t cut = 0; cut < cuts_.size(); ++cut) {
      if (flow_.arrays[cuts_[cut]].axis) stops.push_back(run.cuts[cut]);
    }
    for (const auto& met : walk_back(run.lowering.graph, results, stops))
      keep(std::ranges::find(run.cuts, met.first) - run.cuts.begin()).is_for_tail = true;
  }

  void keep_for_heads() {
    std::vector<ArrayId> results = lowering_.graph.outputs;
    for (const auto& kept : kept_) results.push_back(cuts_[kept.first]);
    std::erase_if(results, [&](ArrayId array) { return !waits_for_head(array); });
    std::vector<ArrayId> stops = cuts_;
    std::erase_if(stops, [&](ArrayId array) { return !flow_.arrays[array].axis || waits_for_head(array); });
    for (const auto& [array, readers] : walk_back(lowering_.graph, results, stops)) {
      Ending::Kept& kept = keep(std::ranges::find(cuts_, array) - cuts_.begin());
      if (kept.is_for_tail || readers.size() > 1 || !endless_.heads.contains(readers.front()->step)) continue;
      const Window& window = readers.front()->step->signature().inputs.front()[kept.axis].window;
      kept.first = window.offset;
      kept.step = window.stride;
    }
  }

  Lowering lowering_;
  std::vector<ArrayId> cuts_;
  Endless& endless_;
  Flow flow_;
  std::map<std::size_t, Ending::Kept> kept_;
  std::vector<Ending::Result> results_;
};

}  // namespace

Axis even_axis(Axis axis, Interval frames) {
  const std::vector<double> start = std::exchange(axis.coordinates, {});
  axis.exact.clear();
  for (Index frame = frames.begin; frame < frames.end(); ++frame)
    axis.coordinates.push_back(start.at(0) + static_cast<double>(frame) * (start.at(1) - start.at(0)));
  return axis;
}

std::vector<std::size_t> axes_that_differ(const ArraySpec& one, const ArraySpec& other) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < one.rank(); ++axis) {
    if (one.shape[axis] != other.shape.at(axis)) axes.push_back(axis);
  }
  return axes;
}

StreamLowering add_ending(CutLowering live, Endless& endless, const std::optional<TrialRuns>& runs) {
  return EndingPlanner(std::move(live), endless).plan(runs);
}

Ending::Remainder Ending::remainder(Index frames, const std::vector<std::size_t>& wanted,
                                    const std::vector<std::shared_ptr<Source>>& frames_kept) const {
  CutLowering run = lower(frames);
  const Graph& all = run.lowering.graph;
  Graph graph{.arrays = all.arrays};
  std::map<ArrayId, Source*> sources;
  for (std::size_t i = 1; i < all.inputs.size(); ++i) sources[all.inputs[i]] = run.lowering.side_inputs[i - 1].get();
  std::map<ArrayId, ArrayId> stand_ins;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const ArrayId replaced = run.cuts[kept[i].cut];
    if (!frames_kept[i] || replaced == kLeftOut) continue;
    const ArrayId input = graph.add_input(frames_kept[i]->spec());
    sources[input] = frames_kept[i].get();
    const ArrayId stand_in = stand_ins[replaced] = with_axis_moved(graph, input, 0, kept[i].axis);
    REFOCAL_CHECK(graph.arrays[stand_in] == graph.arrays[replaced]);
  }
  const auto renamed = [&](ArrayId array) { return stand_ins.contains(array) ? stand_ins.at(array) : array; };
  for (const std::size_t node : all.pass_boundaries) graph.pass_boundaries.push_back(graph.nodes.size() + node);
  for (Node node : all.nodes) {
    std::ranges::transform(node.inputs, node.inputs.begin(), renamed);
    graph.nodes.push_back(std::move(node));
  }
  for (const std::size_t result : wanted) graph.outputs.push_back(renamed(all.outputs[result]));
  graph.prune();

  const std::vector<bool> is_needed = graph.needed_for(graph.outputs);
  REFOCAL_CHECK(!is_needed[all.inputs.front()]);
  std::erase_if(sources, [&](const auto& source) { return !is_needed[source.first]; });
  Remainder rest{std::move(run.lowering), std::move(graph)};
  rest.graph.inputs.clear();
  for (const auto& [array, source] : sources) {
    rest.graph.inputs.push_back(array);
    rest.sources.push_back(source);
  }
  return rest;
}

}  // namespace refocal
