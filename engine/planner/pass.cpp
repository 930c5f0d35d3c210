#include "engine/planner/pass.hpp"

#include <numeric>

#include "engine/core/buffer.hpp"
#include "engine/core/error.hpp"

namespace refocal {
namespace {

/// A buffer that is in use from one node to another, both included.
struct Lifetime {
  Slot* slot;
  std::size_t first;
  std::size_t last;
};

/// Gives each buffer, largest first, the lowest offset that is free for its whole life. Returns the total.
Index place(std::vector<Lifetime> lifetimes) {
  std::ranges::stable_sort(lifetimes, std::greater{}, [](const Lifetime& lifetime) { return lifetime.slot->bytes; });
  std::vector<Lifetime> placed;
  Index total = 0;
  for (const Lifetime& lifetime : lifetimes) {
    Slot& slot = *lifetime.slot;
    for (const Lifetime& other : placed) {
      if (other.last < lifetime.first || lifetime.last < other.first) continue;
      if (slot.offset + slot.bytes <= other.slot->offset) break;
      slot.offset = std::max(slot.offset, other.slot->offset + other.slot->bytes);
    }
    const auto by_offset = [](const Lifetime& other) { return other.slot->offset; };
    placed.insert(std::ranges::upper_bound(placed, slot.offset, {}, by_offset), lifetime);
    total = std::max(total, slot.offset + slot.bytes);
  }
  return total;
}

void lay_out_memory(Pass& pass) {
  const Graph& graph = pass.graph;
  const Coverage largest = cover_at_most(graph, pass.cuts, pass.tile);
  const std::size_t end = graph.nodes.size();
  std::vector<Lifetime> lifetimes;
  const auto add_array = [&](ArrayId array, std::size_t made_by) {
    const ArraySpec part{shape_of(largest.arrays[array]), graph.arrays[array].dtype};
    pass.arrays[array].bytes = round_up(part.bytes(), kBufferAlignment);
    Lifetime lifetime{&pass.arrays[array], made_by, contains(graph.outputs, array) ? end : made_by};
    for (std::size_t reader = made_by; reader < end; ++reader) {
      if (!contains(graph.nodes[reader].inputs, array)) continue;
      lifetime.last = std::max(lifetime.last, reader);
      if (pass.invariant_arrays[array] && !pass.invariant_nodes[reader]) lifetime = {lifetime.slot, 0, end};
    }
    lifetimes.push_back(lifetime);
  };
  for (const ArrayId array : graph.inputs) add_array(array, 0);
  for (std::size_t index = 0; index < end; ++index) {
    const Node& node = graph.nodes[index];
    for (const ArrayId array : node.outputs) add_array(array, index);
    pass.scratch[index].bytes = round_up(node.step->scratch_bytes(shape_of(largest.nodes[index])), kBufferAlignment);
    lifetimes.push_back({&pass.scratch[index], index, index});
  }
  for (const auto& [argument, region] : largest.cropped) {
    const ArraySpec part{shape_of(region), graph.arrays[graph.nodes[argument.node].inputs[argument.input]].dtype};
    Slot& slot = pass.crops[argument] = {.bytes = round_up(part.bytes(), kBufferAlignment)};
    lifetimes.push_back({&slot, argument.node, argument.node});
  }
  pass.stream_bytes = place(std::move(lifetimes));
}

void mark_loop_invariants(Pass& pass, const Cut& cut) {
  pass.invariant_nodes = cut.moves_node;
  pass.invariant_nodes.flip();
  for (const ArrayId array : pass.graph.inputs) pass.invariant_arrays[array] = !cut.moves_array[array];
  for (std::size_t index = 0; index < pass.graph.nodes.size(); ++index) {
    for (const ArrayId array : pass.graph.nodes[index].outputs)
      pass.invariant_arrays[array] = pass.invariant_nodes[index];
  }
}

/// A wrapped halo may make a tile longer than its axis.
Runs runs_in(const ArraySpec& array, const Shape& tile) {
  const Region part = intersect(whole(tile), whole(array.shape));
  return {part, part, whole(array.shape), array.dtype.bytes()};
}

}  // namespace

Pass::Pass(Graph steps, Cuts possible_cuts, Shape chunk_shape, Concurrency limit)
    : graph(std::move(steps)),
      cuts(std::move(possible_cuts)),
      tile(std::move(chunk_shape)),
      order(tile.size()),
      invariant_nodes(graph.nodes.size()),
      invariant_arrays(graph.arrays.size()),
      arrays(graph.arrays.size()),
      scratch(graph.nodes.size()) {
  const Shape counts = tile_counts(last_step().extents(), tile);
  chunks = element_count(counts);
  concurrency = {std::clamp<Index>(chunks, 1, limit.streams), std::clamp<Index>(chunks, 1, limit.ring)};

  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t axis) {
    const std::optional<Cut>& cut = cuts[axis];
    return !cut || cut->accumulated.empty();
  });
  for (const std::size_t axis : order) {
    if (counts[axis] <= 1) continue;
    const std::optional<Cut>& cut = cuts[axis];
    REFOCAL_CHECK(cut.has_value());
    if (!cut->accumulated.empty()) {
      partials *= counts[axis];
      accumulated = cut->accumulated;
    }
    invariant_reuse = counts[axis];
    mark_loop_invariants(*this, *cut);
  }
  lay_out_memory(*this);
}

Region Pass::chunk(Index index) const {
  Region region = whole(last_step().extents());
  for (std::size_t i = order.size(); i-- > 0;) {
    Interval& interval = region[order[i]];
    const Index size = tile[order[i]];
    const Index count = ceil_div(interval.size, size);
    const Index begin = index % count * size;
    interval = {begin, std::min(size, interval.size - begin)};
    index /= count;
  }
  return region;
}

Shape Pass::tile_of(ArrayId array) const { return shape_of(cover_at_most(graph, cuts, tile).transferred(array)); }

Runs Pass::runs_of(ArrayId array) const { return runs_in(graph.arrays[array], tile_of(array)); }

Traffic Pass::traffic() const {
  const Coverage largest = cover_at_most(graph, cuts, tile);
  Traffic total;
  for (const auto* ports : {&graph.inputs, &graph.outputs}) {
    for (const ArrayId array : *ports) {
      const Index sharing = invariant_arrays[array]                     ? invariant_reuse
                            : accumulation(array) != Accumulation::none ? partials
                                                                        : 1;
      const double times = static_cast<double>(chunks) / static_cast<double>(sharing);
      total.bytes += times * static_cast<double>(arrays[array].bytes);
      const Index runs = runs_in(graph.arrays[array], shape_of(largest.transferred(array))).count();
      if (runs > 1) total.breaks += times * static_cast<double>(runs - 1);
    }
  }
  return total;
}

Accumulation Pass::accumulation(ArrayId output) const {
  if (!contains(accumulated, output)) return Accumulation::none;
  const Node& maker =
      *std::ranges::find_if(graph.nodes, [&](const Node& node) { return contains(node.outputs, output); });
  return maker.step->signature().outputs[std::ranges::find(maker.outputs, output) - maker.outputs.begin()].accumulation;
}

Index Pass::accumulator_bytes(ArrayId output) const {
  if (accumulation(output) == Accumulation::none) return 0;
  return arrays[output].bytes * (graph.arrays[output].dtype.scalar == Scalar::float32 ? 2 : 1);
}

Index Pass::host_bytes() const {
  Index bytes = 0;
  for (const ArrayId array : graph.inputs) bytes += concurrency.ring * arrays[array].bytes;
  for (const ArrayId array : graph.outputs) bytes += concurrency.ring * arrays[array].bytes + accumulator_bytes(array);
  return bytes;
}

}  // namespace refocal
