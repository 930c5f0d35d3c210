#pragma once

#include <map>
#include <vector>

#include "engine/core/runs.hpp"
#include "engine/planner/coverage.hpp"

namespace refocal {

/// A place within a larger buffer.
struct Slot {
  Index offset = 0;
  Index bytes = 0;
};

/// How many chunks are under way at once.
struct Concurrency {
  Index streams = 1;
  /// How many staging buffers there are in each direction.
  Index ring = 1;
};

/// What a pass reads and writes, if its arrays are dense.
struct Traffic {
  double bytes = 0;
  /// How many contiguous runs those bytes lie in, not counting the first of each array in each chunk.
  double breaks = 0;
};

/// Steps that run together, chunk by chunk, and the memory in which they do.
struct Pass {
  Graph graph;
  Cuts cuts;
  /// How many of the whole graph's nodes this pass and the earlier ones run.
  std::size_t end = 0;
  /// The shape of a chunk in the last step's domain. Chunks at the far edges are smaller.
  Shape tile;
  /// The domain's axes, from the one along which chunks advance slowest. Accumulated axes come last.
  std::vector<std::size_t> order;
  Index chunks = 0;
  /// How many successive chunks add up to one tile of an accumulated output.
  Index partials = 1;
  std::vector<ArrayId> accumulated;
  Concurrency concurrency;

  /// Loop-invariant nodes and arrays stay the same for this many successive chunks, so a stream reads or computes them
  /// once for all of those.
  Index invariant_reuse = 1;
  std::vector<bool> invariant_nodes;
  std::vector<bool> invariant_arrays;

  /// Where each array, each node's scratch and each cropped argument lies in a stream's device memory.
  std::vector<Slot> arrays;
  std::vector<Slot> scratch;
  std::map<Argument, Slot> crops;
  Index stream_bytes = 0;

  Pass(Graph steps, Cuts possible_cuts, Shape chunk_shape, Concurrency limit);

  [[nodiscard]] const Signature& last_step() const { return graph.nodes.back().step->signature(); }
  [[nodiscard]] Region chunk(Index index) const;

  [[nodiscard]] Coverage cover(const Region& box) const { return refocal::cover(graph, cuts, box); }
  /// The largest tile that a chunk reads of an input, or writes of an output.
  [[nodiscard]] Shape tile_of(ArrayId array) const;

  /// The contiguous runs of the array's largest tile, if the array is dense.
  [[nodiscard]] Runs runs_of(ArrayId array) const;

  /// How chunks' results for this output are joined; `none` if each chunk's is final.
  [[nodiscard]] Accumulation accumulation(ArrayId output) const;
  /// The host memory in which one tile of an accumulated output is added up, in double.
  [[nodiscard]] Index accumulator_bytes(ArrayId output) const;

  [[nodiscard]] Traffic traffic() const;

  [[nodiscard]] Index device_bytes() const { return concurrency.streams * stream_bytes; }
  /// The host memory of the staging ring and the accumulators.
  [[nodiscard]] Index host_bytes() const;
};

}  // namespace refocal
