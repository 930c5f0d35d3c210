#pragma once

// An outline lets another process resume a run, even if it would have planned differently.

#include "engine/planner/planner.hpp"

namespace refocal {

/// The choices that a plan's chunks and rounding depend on.
struct Outline : Rewrites {
  struct Part {
    /// The members mean the same as those of Pass.
    std::size_t end = 0;
    Shape tile;
    Index streams = 1;
  };

  std::vector<Part> passes;
  std::vector<ArrayId> on_disk;
};

Outline outline_of(const Plan& plan);

/// Applies a plan's rewrites to the graph that it was made for, which gives the graph that it ran.
Graph graph_of(const Graph& folded, const Rewrites& rewrites);

/// Rebuilds a plan from its outline. Under lower limits the plan has fewer streams and keeps more on the disk, but has
/// the same chunks. Throws InputError if those exceed the caps or do not match the graph.
Plan restore_plan(const Graph& folded, const Outline& outline, const Limits& limits);

/// A position in a run. All chunks before it have been written, and `diagnostics` has what their steps noticed.
struct Checkpoint {
  std::size_t pass = 0;
  Index chunk = 0;
  Diagnostics diagnostics;
};

/// For each pass, the chunks that a new process need not do again. It must remake what was in the host's memory.
Shape chunks_saved(const Plan& plan, const Checkpoint& checkpoint);

}  // namespace refocal
