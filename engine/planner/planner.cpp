#include "engine/planner/planner.hpp"

#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/planner/grouping.hpp"
#include "engine/planner/repacking.hpp"
#include "engine/planner/tiler.hpp"

namespace refocal {
namespace {

void place_intermediates(Plan& plan, const Limits& limits, Index cached_bytes,
                         const std::vector<ArrayId>& bound_for_disk) {
  std::vector<Index> in_memory(plan.passes.size(), plan.workspace.host + cached_bytes);
  std::vector<Index> on_disk(plan.passes.size(), 0);
  for (std::size_t writer = 0; writer < plan.passes.size(); ++writer) {
    for (const ArrayId array : plan.passes[writer].graph.outputs) {
      Intermediate stored{.array = array, .first_pass = writer, .last_pass = writer};
      for (std::size_t reader = writer + 1; reader < plan.passes.size(); ++reader) {
        if (!contains(plan.passes[reader].graph.inputs, array)) continue;
        if (stored.last_pass == writer) stored.read_tile = plan.passes[reader].tile_of(array);
        stored.last_pass = reader;
      }
      if (stored.last_pass == writer) continue;
      stored.written_tile = plan.passes[writer].tile_of(array);
      const Index bytes = plan.graph.arrays[array].bytes();
      // No later intermediate has been placed yet, so the writer's pass is the fullest one in this array's lifetime.
      stored.on_disk = in_memory[writer] + bytes > limits.caps.host || bytes < limits.durable_bytes ||
                       contains(bound_for_disk, array);
      for (std::size_t pass = writer; pass <= stored.last_pass; ++pass) {
        (stored.on_disk ? on_disk : in_memory)[pass] += bytes;
      }
      plan.intermediates.push_back(stored);
    }
    plan.peak.host = std::max(plan.peak.host, in_memory[writer]);
    plan.scratch_file_bytes = std::max(plan.scratch_file_bytes, on_disk[writer]);
  }
}

}  // namespace

Index Plan::chunks() const {
  Index total = 0;
  for (const Pass& pass : passes) total += pass.chunks;
  return total;
}

Index Plan::streams() const {
  Index max_streams = 1;
  for (const Pass& pass : passes) max_streams = std::max(max_streams, pass.concurrency.streams);
  return max_streams;
}

Plan make_plan(const Graph& graph, const Limits& limits) {
  return add_copying_passes(plan_steps(graph, limits), limits);
}

Plan plan_steps(const Graph& graph, const Limits& limits) {
  REFOCAL_CHECK(limits.streams >= 1 && !graph.nodes.empty() && !graph.outputs.empty());
  Limits each = limits;
  each.caps = limits.caps_per_device();
  if (auto passes = group_into_passes(graph, each)) return assemble_plan(graph, {}, std::move(*passes), limits);
  const Graph unfolded = graph.unfolded();
  auto passes = unfolded.nodes.size() > graph.nodes.size() ? group_into_passes(unfolded, each) : std::nullopt;
  if (!passes) {
    const MemoryUse minimum = min_memory(graph);
    refuse_caps(limits.caps, {minimum.device, minimum.host * limits.devices});
  }
  return assemble_plan(unfolded, {.is_unfolded = true}, std::move(*passes), limits);
}

Plan assemble_plan(const Graph& graph, const Rewrites& rewrites, std::vector<Pass> passes, const Limits& limits,
                   const std::vector<ArrayId>& on_disk) {
  Plan plan{.graph = graph, .rewrites = rewrites, .passes = std::move(passes)};
  for (const Pass& pass : plan.passes) {
    plan.workspace.device = std::max(plan.workspace.device, pass.device_bytes());
    plan.workspace.host = std::max(plan.workspace.host, limits.devices * pass.host_bytes());
  }
  plan.peak.device = plan.workspace.device + graph.constant_bytes();
  const Index room = std::max<Index>(limits.caps.host - plan.workspace.host, 0);
  Index cached_bytes = 0;
  for (std::size_t input = 0; input < graph.inputs.size(); ++input) {
    const auto [storage_chunk, storage_chunk_bytes] = limits.layout_of(input);
    plan.cached_chunks.push_back(std::min(chunks_to_cache(graph.inputs[input], plan.passes, storage_chunk),
                                          (room - cached_bytes) / std::max<Index>(storage_chunk_bytes, 1)));
    cached_bytes += plan.cached_chunks.back() * storage_chunk_bytes;
  }
  place_intermediates(plan, limits, cached_bytes, on_disk);
  return plan;
}

void refuse_caps(const MemoryUse& caps, const MemoryUse& minimum, std::string_view purpose) {
  std::vector<std::string> faults;
  const auto compare = [&](const char* key, Index cap, Index needed) {
    if (cap >= needed) return;
    faults.push_back(
        text("{} = {} is too small{}; {} would work", key, format_bytes(cap), purpose, format_bytes(needed)));
  };
  compare("memory", caps.device, minimum.device);
  compare("host_memory", caps.host, minimum.host);
  REFOCAL_CHECK(!faults.empty());
  throw InputError(join(faults, ", and "));
}

MemoryUse min_memory(const Graph& folded) {
  const Graph graph = folded.unfolded();
  MemoryUse minimum;
  for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
    const Pass pass = Tiler(graph.slice(index, index + 1)).smallest();
    minimum = {std::max(minimum.device, pass.device_bytes()), std::max(minimum.host, pass.host_bytes())};
  }
  minimum.device += graph.constant_bytes();
  return minimum;
}

}  // namespace refocal
