#pragma once

#include <limits>
#include <vector>

#include "engine/fusion/fuse.hpp"
#include "engine/planner/pass.hpp"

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
  /// The target for the multiply-adds of all its steps, which bounds how long a chunk takes, and what one in double
  /// counts as.
  Index chunk_work = kUnlimited;
  double cost_of_double = 1;
  /// On a GPU that target holds even where smaller chunks waste work, and steps may prefer longer chunks.
  bool is_gpu = false;
  /// Unlike the targets, the caps are never exceeded.
  MemoryUse caps{kUnlimited, kUnlimited};
  /// Chunks change shape until they read and write contiguous runs of this size. To get there they may grow to
  /// `max_growth` times their targets.
  Index run_bytes = 0;
  double max_growth = 1;
  /// Intermediates below this size go to the disk whatever the cap, where they outlive the process at little cost.
  Index durable_bytes = 0;
  /// Runs of an input or an output that are shorter than this are worth a pass to avoid.
  Index min_run_bytes = 0;
  /// The chunk layout of each of the graph's inputs. An input without an entry can be read in any parts.
  std::vector<ChunkLayout> input_layouts;
  /// Each device has its own streams and its own cap, but their staging rings share the host's cap.
  Index devices = 1;
  /// Without this, every step runs its own kernels.
  std::optional<Fusion> fusion;

  [[nodiscard]] ChunkLayout layout_of(std::size_t input) const {
    return input < input_layouts.size() ? input_layouts[input] : ChunkLayout{};
  }
  /// What one device's part in a pass may take.
  [[nodiscard]] MemoryUse caps_per_device() const { return {caps.device, caps.host / devices}; }
};

/// An array that one pass writes and later ones read.
struct Intermediate {
  ArrayId array = 0;
  std::size_t first_pass = 0;
  std::size_t last_pass = 0;
  /// Whether it lies in a scratch file instead of host memory.
  bool on_disk = false;
  /// The tiles of the pass that writes it, and of the first pass that reads it.
  Shape written_tile;
  Shape read_tile;
};

/// How a plan's graph differs from the caller's.
struct Rewrites {
  /// Whether steps were replaced by smaller ones, because the caps left no other way.
  bool is_unfolded = false;
  /// The positions of the inputs that a first pass only copies, and of the outputs that a last pass only copies.
  std::vector<std::size_t> unpacked;
  std::vector<std::size_t> repacked;
};

struct Plan {
  Graph graph;
  Rewrites rewrites;
  std::vector<Pass> passes;
  /// For each input, how many of its decoded storage chunks are kept for later reads.
  Shape cached_chunks;
  std::vector<Intermediate> intermediates;
  /// The working memory that all passes share: the streams' buffers on each device, and the staging rings.
  MemoryUse workspace;
  /// The workspace plus the steps' constants on the device, and plus the intermediates and cached storage chunks on the
  /// host.
  MemoryUse peak;
  Index scratch_file_bytes = 0;

  [[nodiscard]] Index chunks() const;
  /// The largest number of streams that any pass uses.
  [[nodiscard]] Index streams() const;
};

/// Plans a graph without touching a device or any data. Throws InputError if a cap is below min_memory.
Plan make_plan(const Graph& graph, const Limits& limits);

/// Plans as make_plan does, but adds no passes that only copy.
Plan plan_steps(const Graph& graph, const Limits& limits);

/// Sizes the workspace and places the intermediates. Those that `on_disk` names go there whatever the cap.
Plan assemble_plan(const Graph& graph, const Rewrites& rewrites, std::vector<Pass> passes, const Limits& limits,
                   const std::vector<ArrayId>& on_disk = {});

/// Throws InputError, with the sizes that would work. `purpose` follows "too small".
[[noreturn]] void refuse_caps(const MemoryUse& caps, const MemoryUse& minimum, std::string_view purpose = {});

/// The lowest caps under which the graph can still run, with one step in each pass if need be.
MemoryUse min_memory(const Graph& folded);

}  // namespace refocal
