#include "engine/planner/repacking.hpp"

#include <algorithm>

#include "engine/graph/copy_step.hpp"
#include "engine/planner/tiler.hpp"

namespace refocal {
namespace {

/// Where a chunk is this many storage chunks long, those on its edges may as well be decoded twice.
constexpr Index kStorageChunksWithoutSharing = 4;

/// The input's axes along which chunks advance, slowest first. `first` is the region that the first chunk reads.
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

Index storage_chunks_for_pass(const Pass& pass, ArrayId input, const Shape& storage_chunk) {
  const Shape tile = pass.tile_of(input);
  const Shape all = tile_counts(pass.graph.arrays[input].shape, storage_chunk);
  const auto storage_chunks_along = [&](std::size_t axis, Index tiles) {
    return std::min(all[axis], ceil_div(tiles * tile[axis] + storage_chunk[axis] - 1, storage_chunk[axis]));
  };
  Shape kept(all.size());
  for (std::size_t axis = 0; axis < kept.size(); ++axis) kept[axis] = storage_chunks_along(axis, 1);
  // A storage chunk that the next chunk along some axis needs must stay cached while all faster axes are traversed.
  const Region first = pass.cover(pass.chunk(0)).arrays[input];
  const std::vector<std::size_t> axes = advancing_axes(pass, input, first);
  bool is_shared = false;
  for (const std::size_t axis : axes) {
    kept[axis] = is_shared ? all[axis] : storage_chunks_along(axis, axis == axes.back() ? pass.concurrency.ring : 1);
    const bool is_aligned = tile[axis] % storage_chunk[axis] == 0 && first[axis].size == tile[axis];
    if (!is_aligned) is_shared = is_shared || tile[axis] < kStorageChunksWithoutSharing * (storage_chunk[axis] - 1);
  }
  return is_shared ? element_count(kept) : 0;
}

bool has_short_runs(const Plan& plan, ArrayId array, const Limits& limits) {
  // A small number of runs costs little, however short they are.
  constexpr Index kFewRuns = 100'000;
  return std::ranges::any_of(plan.passes, [&](const Pass& pass) {
    if (pass.chunks <= 1 || !(contains(pass.graph.inputs, array) || contains(pass.graph.outputs, array))) return false;
    const Index run = pass.runs_of(array).run_bytes();
    return run < limits.min_run_bytes && plan.graph.arrays[array].bytes() > kFewRuns * run;
  });
}

/// Plans a pass that copies in dense tiles of whole storage chunks. It returns nothing if one storage chunk exceeds the
/// caps, or if the runs would still be short.
std::optional<Pass> copying_pass(const Graph& graph, std::size_t node, const Limits& limits,
                                 const Shape& storage_chunk) {
  const auto& [shape, dtype] = graph.arrays[graph.nodes[node].inputs[0]];
  const MemoryUse room{limits.caps.device - graph.constant_bytes(), limits.caps_per_device().host / 2};
  const Index min_bytes =
      std::max(ArraySpec{storage_chunk, dtype}.bytes(), storage_chunk.empty() ? limits.run_bytes : 0);
  const Index buffers = 2 * (limits.streams + 2);
  for (Index bytes =
           std::max(min_bytes, std::min({limits.chunk_input_bytes, room.device / buffers, room.host / buffers}));
       bytes >= min_bytes; bytes /= 2) {
    const Shape tile = dense_tile(shape, bytes / dtype.bytes(), storage_chunk);
    std::optional<Pass> pass = Tiler(graph.slice(node, node + 1)).with_tile(tile, limits.streams, room);
    if (!pass || pass->device_bytes() > room.device || pass->host_bytes() > room.host) continue;
    pass->end = node + 1;
    return pass;
  }
  return std::nullopt;
}

}  // namespace

Index chunks_to_cache(ArrayId input, const std::vector<Pass>& passes, const Shape& storage_chunk) {
  Index max_chunks = 0;
  for (const Pass& pass : passes) {
    if (!storage_chunk.empty() && pass.chunks > 0 && contains(pass.graph.inputs, input))
      max_chunks = std::max(max_chunks, storage_chunks_for_pass(pass, input, storage_chunk));
  }
  return max_chunks;
}

Graph with_unpacking(Graph graph, std::size_t input) {
  const ArrayId unpacked = graph.inputs.at(input);
  const ArraySpec spec = graph.arrays[unpacked];
  graph.inputs[input] = graph.arrays.size();
  graph.arrays.push_back(spec);
  graph.nodes.insert(graph.nodes.begin(), {make_copy("unpack the input", spec), {graph.inputs[input]}, {unpacked}});
  for (std::size_t& pass_boundary : graph.pass_boundaries) ++pass_boundary;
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
    const Shape storage_chunk = limits.layout_of(input).storage_chunk;
    const bool is_slow = storage_chunk.empty() ? has_short_runs(plan, array, limits)
                                               : chunks_to_cache(array, plan.passes, storage_chunk) >
                                                     std::max<Index>(plan.cached_chunks[input], 1);
    if (!is_slow) continue;
    Graph longer = with_unpacking(graph, input);
    if (std::optional<Pass> first = copying_pass(longer, 0, limits, storage_chunk)) {
      for (Pass& pass : passes) ++pass.end;
      passes.insert(passes.begin(), std::move(*first));
      graph = std::move(longer);
      rewrites.unpacked.push_back(input);
    }
  }
  for (std::size_t output = 0; output < graph.outputs.size(); ++output) {
    if (!has_short_runs(plan, graph.outputs[output], limits)) continue;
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
