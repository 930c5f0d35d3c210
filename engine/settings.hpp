#pragma once

#include <filesystem>
#include <optional>

#include "engine/runtime/device.hpp"

namespace refocal {

struct DeviceChoice {
  /// With none, the first GPU if it is usable, else the CPU.
  std::optional<Backend> backend;
  int ordinal = 0;

  bool operator==(const DeviceChoice&) const = default;
};

/// These change speed and memory, never the result beyond rounding. The engine chooses what is left out.
struct EngineSettings {
  DeviceChoice device;
  std::optional<Index> threads;
  std::optional<Index> streams;
  std::optional<Index> chunk_bytes;
  std::optional<Index> device_memory;
  std::optional<Index> host_memory;
  std::optional<std::filesystem::path> scratch;
  /// Set by a front, not by users. Files need far longer runs than memory does, and bring their own Keeper.
  bool between_files = false;
  /// Likewise.
  Grain input_grain;
  /// Likewise: the input is on the GPU already.
  bool is_resident = false;
};

}  // namespace refocal
