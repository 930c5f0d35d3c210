#pragma once

// A file's layout may run across the chunks that the steps need. A pass that only copies then goes between the two:
// it takes the file in its own order, and an intermediate can be cut any way at little cost.

#include "engine/planner/planner.hpp"

namespace refocal {

/// How many decoded storage chunks of an input the passes must have at hand, so as to decode each about once.
Index chunks_to_cache(ArrayId input, const std::vector<Pass>& passes, const Shape& storage_chunk);

/// These add a step that copies the input, or the output, at this position. Other arrays keep their ids.
Graph with_unpacking(Graph graph, std::size_t input);
Graph with_repacking(Graph graph, std::size_t output);

/// Adds copying passes where an input has too many storage chunks to cache, or a file would be read or written in very
/// short runs.
Plan add_copying_passes(Plan plan, const Limits& limits);

}  // namespace refocal
