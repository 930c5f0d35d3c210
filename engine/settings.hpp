#pragma once

#include <filesystem>
#include <optional>

#include "engine/gpu_choice.hpp"

namespace refocal {

/// These change speed and memory, never the result beyond rounding. The engine chooses what is left out.
struct EngineSettings {
  DeviceChoice device;
  std::optional<Index> threads;
  std::optional<Index> streams;
  std::optional<Index> chunk_bytes;
  std::optional<Index> device_memory;
  std::optional<Index> host_memory;
  std::optional<std::filesystem::path> scratch;
  /// A front sets this and the members below; users do not. Files need far longer contiguous runs than memory does, and
  /// bring their own CheckpointStore.
  bool between_files = false;
  /// The chunk layout of each input.
  std::vector<ChunkLayout> input_layouts;
  /// Whether the input is on the GPU already.
  bool is_resident = false;
  /// This process's rank among those that share the machine's GPUs, cores and memory.
  Share local_rank;
  /// A GPU compiles kernels for steps of this many elements. It gains a millisecond or so on each of those, so smaller
  /// ones would take hundreds of calls to repay the first.
  Index min_fused_elements = Index{1} << 24;
};

}  // namespace refocal
