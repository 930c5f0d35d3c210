#pragma once

#include <limits>
#include <vector>

#include "engine/planning/pass.hpp"

namespace refocal {

inline constexpr Index kUnlimited = std::numeric_limits<Index>::max();

struct MemoryUse {
  Index device = 0;
  Index host = 0;
};

struct Limits {
  Index streams = 1;
  /// Targets for a chunk: the bytes that it reads, and its largest buffer. A step's needs may exceed them.
  Index chunk_input_bytes = kUnlimited;
  Index chunk_buffer_bytes = kUnlimited;
  /// Never exceeded.
  MemoryUse caps{kUnlimited, kUnlimited};
};

/// An array that one pass writes and later ones read.
struct Intermediate {
  ArrayId array = 0;
  std::size_t first_pass = 0;
  std::size_t last_pass = 0;
  /// In a scratch file, because the cap on host memory leaves no room for it.
  bool on_disk = false;
};

struct Plan {
  Graph graph;
  std::vector<Pass> passes;
  std::vector<Intermediate> intermediates;
  /// The working memory that all passes share: the streams' buffers, and the staging ring.
  MemoryUse workspace;
  /// The workspace, with steps' constants on the device and intermediates on the host.
  MemoryUse peak;
  Index scratch_file_bytes = 0;

  [[nodiscard]] Index chunks() const;
  /// The most that any pass uses.
  [[nodiscard]] Index streams() const;
};

/// A pure function: it touches no device and no data. Throws InputError if a cap is below least_memory.
Plan make_plan(const Graph& graph, const Limits& limits);

/// Caps with which the graph can still run, one step a pass if need be.
MemoryUse least_memory(const Graph& graph);

}  // namespace refocal
