#pragma once

// What lets another process go on with a run, although it would have planned differently.

#include "engine/planner/planner.hpp"

namespace refocal {

/// The choices that a plan's chunks and rounding depend on.
struct Outline : Rewrites {
  struct Part {
    /// As in Pass.
    std::size_t end = 0;
    Shape tile;
    Index streams = 1;
  };

  std::vector<Part> passes;
  std::vector<ArrayId> on_disk;
};

Outline outline_of(const Plan& plan);

/// The steps that the outline's plan had, from those that it was made for.
Graph graph_of(const Graph& folded, const Rewrites& rewrites);

/// Under lower limits it has fewer streams and more on the disk, but the same chunks. Throws InputError if those do not
/// fit the caps, or the graph.
Plan restore_plan(const Graph& folded, const Outline& outline, const Limits& limits);

/// A place in a run. All chunks before it have been written, and their steps noticed this.
struct Checkpoint {
  std::size_t pass = 0;
  Index chunk = 0;
  Diagnostics diagnostics;
};

/// For each pass, the chunks that a new process need not do again. It must remake what was in the host's memory.
Shape chunks_saved(const Plan& plan, const Checkpoint& checkpoint);

}  // namespace refocal
