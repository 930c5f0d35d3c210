#include "engine/planner/repacking.hpp"

#include <algorithm>

#include "engine/graph/copy_step.hpp"
#include "engine/planner/tiler.hpp"

namespace refocal {
namespace {

/// Where a chunk is this many cells long, those on its edges may as well be decoded twice.
constexpr Index kCellsWithoutSharing = 4;

/// The input's axes along which chunks advance, from the slowest. `first` is what the first chunk has of it.
std::vector<std::size_t> advancing_axes(const Pass& pass, ArrayId input, const Region& first) {
  std::vector<std::size_t> axes;
  const Shape domain = pass.last_step().extents();
  for (const std::size_t cut : pass.order) {
    Region last_chunk = pass.chunk(0);
    last_chunk[cut].begin = domain[cut] - last_chunk[cut].size;
    const Region last = pass.cover(last_chunk).arrays[input];
    for (std::size_t axis = 0; axis < first.size(); ++axis) {
      if (first[axis] != last[axis]) axes.push_back(axis);
    }
  }
  return axes;
}

Index cells_for_pass(const Pass& pass, ArrayId input, const Shape& cell) {
  const Shape tile = pass.tile_of(input);
  const Shape all = tile_counts(pass.graph.arrays[input].shape, cell);
  const auto cells_along = [&](std::size_t axis, Index tiles) {
    return std::min(all[axis], ceil_div(tiles * tile[axis] + cell[axis] - 1, cell[axis]));
  };
  Shape kept(all.size());
  for (std::size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = cells_along(axis, 1);
  // A cell that the next chunk along some axis needs must outlast the sweeps along all faster ones.
  const Region first = pass.cover(pass.chunk(0)).arrays[input];
  const std::vector<std::size_t> axes = advancing_axes(pass, input, first);
  bool is_shared = false;
  for (const std::size_t axis : axes) {
    kept[axis] = is_shared ? all[axis] : cells_along(axis, axis == axes.back() ? pass.concurrency.ring : 1);
    const bool is_aligned = tile[axis] % cell[axis] == 0 && first[axis].size == tile[axis];
    if (!is_aligned) is_shared = is_shared || tile[axis] < kCellsWithoutSharing * (cell[axis] - 1);
  }
  return is_shared ? element_count(kept) : 0;
}

bool is_taken_in_crumbs(const Plan& plan, ArrayId array, const Limits& limits) {
  // Few runs cost nothing.
  constexpr Index kFewRuns = 100'000;
  return std::ranges::any_of(plan.passes, [&](const Pass& pass) {
    if (pass.chunks <= 1 || !(contains(pass.graph.inputs, array) || contains(pass.graph.outputs, array))) return false;
    const Index run = pass.runs_of(array).run_bytes();
    return run < limits.crumb_bytes && plan.graph.arrays[array].bytes() > kFewRuns * run;
  });
}

/// In dense chunks of whole cells. Nothing if one cell exceeds the caps, or the runs would still be short.
std::optional<Pass> copying_pass(const Graph& graph, std::size_t node, const Limits& limits, const Shape& cell) {
  const auto& [shape, dtype] = graph.arrays[graph.nodes[node].inputs[0]];
  const MemoryUse room{limits.caps.device - graph.constant_bytes(), limits.caps_a_device().host / 2};
  const Index least = std::max(ArraySpec{cell, dtype}.bytes(), cell.empty() ? limits.run_bytes : 0);
  const Index buffers = 2 * (limits.streams + 2);
  for (Index bytes = std::max(least, std::min({limits.chunk_input_bytes, room.device / buffers, room.host / buffers}));
       bytes >= least; bytes /= 2) {
    const Shape tile = dense_tile(shape, bytes / dtype.bytes(), cell);
    std::optional<Pass> pass = Tiler(graph.slice(node, node + 1)).with_tile(tile, limits.streams, room);
    if (!pass || pass->device_bytes() > room.device || pass->host_bytes() > room.host) continue;
    pass->end = node + 1;
    return pass;
  }
  return std::nullopt;
}

}  // namespace

Index cells_to_keep(ArrayId input, const std::vector<Pass>& passes, const Shape& cell) {
  Index most = 0;
  for (const Pass& pass : passes) {
    if (!cell.empty() && pass.chunks > 0 && contains(pass.graph.inputs, input))
      most = std::max(most, cells_for_pass(pass, input, cell));
  }
  return most;
}

Graph with_unpacking(Graph graph, std::size_t input) {
  const ArrayId unpacked = graph.inputs.at(input);
  const ArraySpec spec = graph.arrays[unpacked];
  graph.inputs[input] = graph.arrays.size();
  graph.arrays.push_back(spec);
  graph.nodes.insert(graph.nodes.begin(), {make_copy("unpack the input", spec), {graph.inputs[input]}, {unpacked}});
  for (std::size_t& seam : graph.seams) ++seam;
  return graph;
}

Graph with_repacking(Graph graph, std::size_t output) {
  const ArrayId result = graph.outputs.at(output);
  graph.outputs[output] = graph.apply(make_copy("put the result in order", graph.arrays[result]), result);
  return graph;
}

Plan add_copying_passes(Plan plan, const Limits& limits) {
  Graph graph = plan.graph;
  std::vector<Pass> passes = plan.passes;
  Rewrites rewrites = plan.rewrites;
  for (std::size_t input = 0; input < graph.inputs.size(); ++input) {
    const ArrayId array = graph.inputs[input];
    const Shape cell = limits.grain_of(input).cell;
    const bool is_slow = cell.empty()
                             ? is_taken_in_crumbs(plan, array, limits)
                             : cells_to_keep(array, plan.passes, cell) > std::max<Index>(plan.kept_cells[input], 1);
    if (!is_slow) continue;
    Graph longer = with_unpacking(graph, input);
    if (std::optional<Pass> first = copying_pass(longer, 0, limits, cell)) {
      for (Pass& pass : passes) ++pass.end;
      passes.insert(passes.begin(), std::move(*first));
      graph = std::move(longer);
      rewrites.unpacked.push_back(input);
    }
  }
  for (std::size_t output = 0; output < graph.outputs.size(); ++output) {
    if (!is_taken_in_crumbs(plan, graph.outputs[output], limits)) continue;
    Graph longer = with_repacking(graph, output);
    if (std::optional<Pass> last = copying_pass(longer, graph.nodes.size(), limits, {})) {
      passes.push_back(std::move(*last));
      graph = std::move(longer);
      rewrites.repacked.push_back(output);
    }
  }
  if (passes.size() == plan.passes.size()) return plan;
  return assemble_plan(graph, rewrites, std::move(passes), limits);
}

}  // namespace refocal
