#include "engine/live/live_passes.hpp"

#include <bit>

#include "engine/planner/tiler.hpp"

namespace refocal {
namespace {

constexpr std::size_t kMaxNodesPerLivePass = 48;
/// A chunk must lie well within the nominal length, wherever it starts.
constexpr Index kChunksPerNominalLength = 8;

double volume_of(const Shape& tile) {
  double volume = 1;
  for (const Index extent : tile) volume *= static_cast<double>(extent);
  return volume;
}

class LiveGrouper {
 public:
  LiveGrouper(const Flow& flow, const Limits& limits, Index queue_bytes)
      : flow_(flow),
        limits_(limits),
        queue_bytes_(queue_bytes),
        steps_{.arrays = flow.graph.arrays, .outputs = flow.graph.outputs} {
    limits_.caps.host = kUnlimited;  // Chunks are not staged, as the device reaches every ring.
    for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
      const Node& node = flow.graph.nodes[index];
      if (flow.nodes[index].kind == NodeFlow::Kind::once) {
        steps_.outputs.insert(steps_.outputs.end(), node.inputs.begin(), node.inputs.end());
      } else {
        steps_.nodes.push_back(node);
        roles_.push_back(flow.nodes[index]);
      }
    }
  }

  [[nodiscard]] std::optional<std::vector<LivePass>> group() const {
    std::vector<LivePass> passes;
    for (std::size_t first = 0; first < roles_.size(); first = passes.back().pass.end) {
      std::optional<LivePass> pass;
      for (std::size_t last = furthest_end(first); last > first && !pass; --last) pass = fit(first, last);
      if (!pass) return std::nullopt;
      passes.push_back(std::move(*pass));
    }
    return passes;
  }

 private:
  /// Nodes share a pass only if their frames come at the same times, so none waits for another's.
  [[nodiscard]] std::size_t furthest_end(std::size_t first) const {
    const auto delays = [&](std::size_t node) { return flow_.arrays[steps_.nodes[node].outputs.front()].delays; };
    const std::size_t limit = roles_[first].is_plain() ? std::min(roles_.size(), first + kMaxNodesPerLivePass) : 0;
    std::size_t end = first + 1;
    while (end < limit && roles_[end].is_plain() && delays(end) == delays(first)) ++end;
    return end;
  }

  [[nodiscard]] std::optional<LivePass> fit(std::size_t first, std::size_t last) const {
    const Graph steps = as_it_runs(steps_.slice(first, last), limits_.fusion);
    NodeFlow role = roles_[last - 1];
    const Node& end = steps.nodes.back();
    if (const std::optional<std::size_t> axis = flow_.arrays[end.outputs.front()].axis)
      role.axis = end.step->signature().outputs.front().axes[*axis];
    if (role.kind != NodeFlow::Kind::head && !find_cuts(steps)[role.axis]) return std::nullopt;
    const Tiler tiler(steps);
    const std::optional<Pass> planned = tiler.fit(limits_);
    if (!planned) return std::nullopt;
    std::optional<Pass> pass = tiler.with_tile(tile_for_frames(*planned, role), 1, limits_.caps);
    if (!pass || pass->stream_bytes > limits_.caps.device) return std::nullopt;
    pass->end = last;
    LivePass live{std::move(*pass), role};
    if (role.kind == NodeFlow::Kind::total) {
      for (const StepOutput& output : end.step->signature().outputs) live.accumulations.push_back(output.accumulation);
    }
    live.pass.accumulated.clear();
    return live;
  }

  [[nodiscard]] Index max_frames(const Pass& pass, const NodeFlow& role) const {
    const Index nominal = pass.last_step().domain[role.axis].extent;
    Index frames = role.kind == NodeFlow::Kind::head ? nominal : nominal / kChunksPerNominalLength;
    for (const auto* const ports : {&pass.graph.inputs, &pass.graph.outputs}) {
      for (const ArrayId array : *ports) {
        const std::optional<std::size_t> axis = flow_.arrays[array].axis;
        if (!axis) continue;
        const auto half = static_cast<double>(queue_frames(pass.graph.arrays[array], *axis, queue_bytes_)) / 2;
        frames = std::min(frames, static_cast<Index>(ports == &pass.graph.inputs ? half * role.pace.rate() : half));
      }
    }
    return std::max<Index>(frames, 1);
  }

  /// The planner's tile, with whole sums within a frame, and with fewer frames if the queues cannot hold so many. What
  /// that frees goes to the other axes, so that a single frame takes few launches.
  [[nodiscard]] Shape tile_for_frames(const Pass& planned, const NodeFlow& role) const {
    const Shape extents = planned.last_step().extents();
    Shape tile = planned.tile;
    const auto is_too_large = [&](const Shape& trial) {
      return volume_of(trial) > volume_of(planned.tile) ||
             Pass(planned.graph, planned.cuts, trial, {}).stream_bytes > planned.stream_bytes;
    };
    const auto is_summed = [&](std::size_t axis) {
      const std::optional<Cut>& cut = planned.cuts[axis];
      return axis != role.axis && (!cut || !cut->accumulated.empty());
    };
    for (std::size_t axis = 0; axis < tile.size(); ++axis) tile[axis] = is_summed(axis) ? extents[axis] : tile[axis];
    Index& frames = tile[role.axis];
    frames =
        static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(std::min(frames, max_frames(planned, role)))));
    while (frames > 1 && is_too_large(tile)) frames /= 2;
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      while (axis != role.axis && !is_summed(axis) && tile[axis] > 1 && is_too_large(tile))
        tile[axis] = ceil_div(tile[axis], 2);
    }
    for (std::size_t axis = tile.size(); axis-- > 0;) {
      for (Shape wider = tile; axis != role.axis && tile[axis] < extents[axis]; tile = wider) {
        wider[axis] = std::min(2 * tile[axis], extents[axis]);
        if (is_too_large(wider)) break;
      }
    }
    return tile;
  }

  const Flow& flow_;
  Limits limits_;
  Index queue_bytes_;
  /// The nodes that read frames, and what each does with them.
  Graph steps_;
  std::vector<NodeFlow> roles_;
};

}  // namespace

Index queue_frames(const ArraySpec& array, std::size_t axis, Index bytes) {
  // One frame is written while another is read. More than some thousands only add delay, unless they are tiny.
  constexpr Index kMinFrames = 2;
  constexpr Index kEnoughFrames = 4096;
  constexpr Index kEnoughBytes = 4 * kMiB;
  const Index frame_bytes = array.bytes() / array.shape[axis];
  return std::clamp(bytes / frame_bytes, kMinFrames, std::max(kEnoughFrames, kEnoughBytes / frame_bytes));
}

std::optional<std::vector<LivePass>> group_into_live_passes(const Flow& flow, const Limits& limits, Index queue_bytes) {
  return LiveGrouper(flow, limits, queue_bytes).group();
}

}  // namespace refocal
