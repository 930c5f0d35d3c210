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
  /// Set by a front, not by users. Files need far longer runs than memory does, and bring their own CheckpointStore.
  bool between_files = false;
  /// Likewise.
  std::vector<ChunkLayout> input_layouts;
  /// Likewise: the input is on the GPU already.
  bool is_resident = false;
  /// Likewise: among the processes that share this machine's GPUs, cores and memory.
  Share local_rank;
};

}  // namespace refocal
