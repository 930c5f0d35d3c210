#include "engine/live/live_plan.hpp"

#include <cmath>

#include "engine/core/buffer.hpp"
#include "engine/core/text.hpp"
#include "engine/graph/copy_step.hpp"
#include "engine/live/live_passes.hpp"

namespace refocal {
namespace {

/// The jobs that run later have this share of each cap, since the stream's own memory is in use by then.
constexpr Index kCapPerLaterJob = 4;

bool is_opening(const Flow& flow, std::size_t node) {
  return flow.nodes[node].kind == NodeFlow::Kind::once &&
         flow.arrays[flow.graph.nodes[node].outputs.front()].known_after == 0;
}

/// Copies each further input that is still needed after the opening, so that it is read only once. With `keeps_frames`
/// a window also reads a copy of the main input, which lies on the device, and no frame is uploaded twice.
Graph with_kept_inputs(const Flow& flow, const Endless& endless, bool keeps_frames) {
  Graph graph{.arrays = flow.graph.arrays, .inputs = flow.graph.inputs, .outputs = flow.graph.outputs};
  std::map<ArrayId, ArrayId> copies;
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    Node node = flow.graph.nodes[index];
    for (ArrayId& array : node.inputs) {
      const bool is_kept = array == graph.inputs.front()
                               ? keeps_frames && flow.nodes[index].pace.window().halo() > 0
                               : contains(graph.inputs, array) && !endless.counts.contains(array);
      if (!is_kept || is_opening(flow, index)) continue;
      if (!copies.contains(array)) copies[array] = graph.apply(make_copy("keep", graph.arrays[array]), array);
      array = copies[array];
    }
    graph.nodes.push_back(std::move(node));
  }
  graph.prune();
  return graph;
}

/// The nodes that run once, as graphs of those that can run at the same time. The opening's key is empty.
std::map<std::set<std::size_t>, Graph> graphs_that_run_once(const Flow& flow) {
  std::map<std::set<std::size_t>, Graph> graphs;
  const auto group_of = [&](std::size_t node) -> Graph* {
    if (flow.nodes[node].kind != NodeFlow::Kind::once) return nullptr;
    const ArrayFlow& made = flow.arrays[flow.graph.nodes[node].outputs.front()];
    // Even at the end, what waits for a head or a total that never comes must not hold the others back.
    std::set<std::size_t> awaited = made.delays;
    if (std::isinf(made.known_after)) awaited.insert(flow.nodes.size());
    return &graphs[awaited];
  };
  for (std::size_t node = 0; node < flow.nodes.size(); ++node) {
    if (Graph* const graph = group_of(node)) graph->nodes.push_back(flow.graph.nodes[node]);
  }
  for (auto& [delays, graph] : graphs) {
    graph.arrays = flow.graph.arrays;
    graph.outputs = flow.graph.outputs;
    for (std::size_t node = 0; node < flow.nodes.size(); ++node) {
      const std::vector<ArrayId>& inputs = flow.graph.nodes[node].inputs;
      if (group_of(node) != &graph) graph.outputs.insert(graph.outputs.end(), inputs.begin(), inputs.end());
    }
    graph = graph.slice(0, graph.nodes.size());
    // The planner would otherwise take unrelated arrays, such as a flat field and a transfer function, for one pass.
    for (std::size_t node = 1; node < graph.nodes.size(); ++node) graph.pass_boundaries.push_back(node);
  }
  return graphs;
}

/// The frames of an endless array that its readers may have to wait with, or look back on.
Index history_of(ArrayId array, const Flow& flow) {
  const ArrayFlow& own = flow.arrays[array];
  double frames = 0;
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    const Node& reader = flow.graph.nodes[index];
    if (!contains(reader.inputs, array)) continue;
    const Pace& pace = flow.nodes[index].pace;
    const bool waits_for_others = std::ranges::any_of(
        reader.inputs, [&](ArrayId other) { return !std::ranges::includes(own.delays, flow.arrays[other].delays); });
    const double lag = waits_for_others ? own.lead + flow.arrays[reader.outputs.front()].lag / pace.rate() : pace.lag();
    const double waiting = lag - static_cast<double>(pace.window().offset);
    frames = std::max(frames, std::max(waiting, static_cast<double>(pace.kept_for_end())) + own.rate);
  }
  return static_cast<Index>(std::ceil(frames));
}

void check_frames(const Flow& flow) {
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    const auto& [kind, axis, pace, is_positional] = flow.nodes[index];
    if (kind == NodeFlow::Kind::once) continue;
    const Signature& signature = flow.graph.nodes[index].step->signature();
    if (contains(signature.extents(), 0)) throw InputError(text("{} leaves a stream's frames empty", signature.name));
    if (kind == NodeFlow::Kind::head) continue;
    // Chunks are moved into the second quarter of the nominal length, where no window may meet either end.
    const Index reach = std::max(-pace.window().offset, pace.overhang()) + pace.window().stride;
    if (static_cast<double>(signature.domain[axis].extent) / 8 < static_cast<double>(reach) * pace.rate())
      throw InputError(text("{} reaches over too many frames of this size for a stream", signature.name));
  }
}

class LivePlanner {
 public:
  LivePlanner(Flow flow, const Endless& endless, const Limits& limits, bool resident)
      : limits_(limits), resident_(resident), results_(flow.graph.outputs) {
    results_.resize(results_.size() - endless.kept_outputs);
    plan_.flow = std::move(flow);
    limits_.devices = 1;
    limits_.input_layouts.clear();
    Limits later = limits_;
    later.caps = {limits.caps.device / kCapPerLaterJob, limits.caps.host / kCapPerLaterJob};
    for (const auto& [delays, graph] : graphs_that_run_once(plan_.flow)) {
      if (delays.empty()) {
        opening_ = graph;
        continue;
      }
      const MemoryUse minimum = min_memory(graph);
      later.caps = {std::max(later.caps.device, minimum.device), std::max(later.caps.host, minimum.host)};
      plan_.later.push_back({make_plan(graph, later), graph.inputs, graph.outputs});
      const MemoryUse& peak = plan_.later.back().plan.peak;
      reserved_ = {reserved_.device + peak.device, reserved_.host + peak.host};
      for (const ArrayId array : graph.outputs) reserved_.host += graph.arrays[array].bytes();
    }
    Graph running;
    for (std::size_t node = 0; node < plan_.flow.nodes.size(); ++node) {
      if (plan_.flow.nodes[node].kind != NodeFlow::Kind::once) running.nodes.push_back(plan_.flow.graph.nodes[node]);
    }
    reserved_.device += running.constant_bytes();
  }

  /// Shortens the queues until all fits. Only then do arrays leave the device.
  LivePlan plan(const std::vector<ChunkLayout>& input_layouts) && {
    constexpr Index kSpareChunks = 2;
    constexpr Index kMaxChunkBytes = 256 * kMiB;
    Index queue_bytes = (limits_.streams + kSpareChunks) * std::min(limits_.chunk_input_bytes, kMaxChunkBytes);
    for (; queue_bytes > 0; queue_bytes /= 4) {
      if (try_passes(queue_bytes, room() / 2) && place_rings(queue_bytes)) return finish(input_layouts);
    }
    if (!try_passes(0, room() / 2) && !try_passes(0, room())) {
      if (!try_passes(0, kUnlimited)) throw InputError("this pipeline's steps cannot be cut along the stream");
      refuse_caps(limits_.caps, {std::max(plan_.peak.device, limits_.caps.device + 1), 0}, " for a stream");
    }
    place_rings(0);
    if (plan_.peak.host > limits_.caps.host) refuse_caps(limits_.caps, plan_.peak, " for this stream's history");
    return finish(input_layouts);
  }

 private:
  [[nodiscard]] Index room() const { return std::max<Index>(limits_.caps.device - reserved_.device, 0); }

  bool try_passes(Index queue_bytes, Index device_bytes) {
    Limits limits = limits_;
    limits.caps.device = device_bytes;
    if (device_bytes == kUnlimited) limits.streams = 1;
    std::optional<std::vector<LivePass>> passes = group_into_live_passes(plan_.flow, limits, queue_bytes);
    if (!passes) return false;
    plan_.passes = std::move(*passes);
    Index stream_bytes = 1;
    for (const LivePass& live : plan_.passes) stream_bytes = std::max(stream_bytes, live.pass.stream_bytes);
    const Index streams = std::min(limits.streams, device_bytes / stream_bytes);
    plan_.peak = {reserved_.device + streams * stream_bytes, reserved_.host};
    for (LivePass& live : plan_.passes) {
      live.pass.stream_bytes = stream_bytes;
      live.pass.concurrency = {streams, streams + 1};
      for (const ArrayId array : live.pass.graph.outputs)
        plan_.peak.host += live.accumulations.empty() ? 0 : 2 * live.pass.graph.arrays[array].bytes();
    }
    return true;
  }

  /// Returns whether every ring lies where it should, within the caps.
  bool place_rings(Index queue_bytes) {
    const Graph& graph = plan_.flow.graph;
    std::map<ArrayId, bool> wants_device{{graph.inputs.front(), resident_}};
    const auto add_outputs = [&](const std::vector<ArrayId>& outputs, bool on_device) {
      for (const ArrayId array : outputs) wants_device[array] = on_device && (resident_ || !contains(results_, array));
    };
    if (opening_) add_outputs(opening_->outputs, true);
    for (const OnceJob& later : plan_.later) add_outputs(later.outputs, true);
    for (const LivePass& live : plan_.passes) add_outputs(live.pass.graph.outputs, live.accumulations.empty());
    bool all_fit = true;
    plan_.rings.clear();
    for (const auto& [array, wants] : wants_device) {
      RingPlan& ring = plan_.rings[array];
      ArraySpec held = graph.arrays[array];
      if (const std::optional<std::size_t> axis = plan_.flow.arrays[array].axis) {
        ring.capacity = history_of(array, plan_.flow) + queue_frames(held, *axis, queue_bytes);
        held.shape[*axis] = ring.capacity;
      }
      const Index bytes = round_up(held.bytes(), kBufferAlignment);
      ring.on_device = wants && plan_.peak.device + bytes <= limits_.caps.device;
      (ring.on_device ? plan_.peak.device : plan_.peak.host) += bytes;
      all_fit = all_fit && ring.on_device == wants;
    }
    return all_fit && plan_.peak.host <= limits_.caps.host;
  }

  /// The opening runs before the other rings are made, beside only those that it fills.
  LivePlan finish(const std::vector<ChunkLayout>& input_layouts) {
    if (!opening_) return std::move(plan_);
    const std::vector<ArrayId>& inputs = plan_.flow.graph.inputs;
    Limits limits = limits_;
    for (const ArrayId array : opening_->inputs) {
      const std::size_t place = std::ranges::find(inputs, array) - inputs.begin();
      limits.input_layouts.push_back(place < input_layouts.size() ? input_layouts[place] : ChunkLayout{});
    }
    MemoryUse kept;
    for (const ArrayId array : opening_->outputs) {
      kept.host += opening_->arrays[array].bytes();
      kept.device += plan_.rings.at(array).on_device ? opening_->arrays[array].bytes() : 0;
    }
    const MemoryUse minimum = min_memory(*opening_);
    if (kept.device + minimum.device > limits.caps.device || kept.host + minimum.host > limits.caps.host)
      refuse_caps(limits.caps, {kept.device + minimum.device, kept.host + minimum.host}, " for a stream");
    limits.caps = {limits.caps.device - kept.device, limits.caps.host - kept.host};
    const MemoryUse& peak =
        plan_.opening.emplace(OnceJob{make_plan(*opening_, limits), opening_->inputs, opening_->outputs}).plan.peak;
    plan_.peak = {std::max(plan_.peak.device, kept.device + peak.device),
                  std::max(plan_.peak.host, kept.host + peak.host)};
    return std::move(plan_);
  }

  Limits limits_;
  bool resident_;
  /// The outputs that the caller takes.
  std::vector<ArrayId> results_;
  LivePlan plan_;
  std::optional<Graph> opening_;
  /// What the steps' constants and the later jobs take.
  MemoryUse reserved_;
};

}  // namespace

LivePlan make_live_plan(const Graph& graph, const Endless& endless, const Limits& limits, bool resident) {
  const Graph prepared = with_kept_inputs(trace_flow(graph, endless), endless, limits.is_gpu && !resident);
  Flow flow = trace_flow(prepared, endless);
  check_frames(flow);
  LivePlan plan = LivePlanner(std::move(flow), endless, limits, resident).plan(limits.input_layouts);
  for (const auto& [count, step] : endless.counts) {
    const auto total = std::ranges::find(prepared.nodes, step, &Node::step);
    if (total == prepared.nodes.end()) continue;
    plan.counts[count] = total->outputs.front();
    plan.rings[count] = {};
  }
  return plan;
}

}  // namespace refocal
