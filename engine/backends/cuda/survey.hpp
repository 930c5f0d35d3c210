#pragma once

// These functions tell what a machine has. None of this starts a context on a GPU.

#include <array>
#include <string>

#include "engine/core/index.hpp"

namespace refocal::cuda {

/// CUDA 13 has dropped the GPUs below this compute capability.
inline constexpr int kOldestForCuda13 = 75;

struct Gpu {
  int ordinal = 0;
  std::string name;
  /// The compute capability, written as 90 for 9.0.
  int capability = 0;
  Index memory = 0;
  int multiprocessors = 0;
  int threads_per_block = 0;
  std::array<int, 3> block_size{};
  std::array<int, 3> grid_size{};
  Index shared_memory_per_block = 0;
};

/// CUDA's versions, written as 12040 for 12.4.
struct Versions {
  /// The newest version that the driver supports, or 0 if there is no driver.
  int driver = 0;
  /// The version that Refocal was built with, or 0 if it was built without CUDA.
  int toolkit = 0;

  /// A driver runs the code of any toolkit of its own major version, or of an earlier one.
  [[nodiscard]] bool driver_suffices() const { return driver > 0 && driver / 1000 >= toolkit / 1000; }
};

Versions versions();

/// Starts the driver. Throws SetUpError if there is no usable GPU, or RunError in a build without CUDA.
int count_gpus();

Gpu describe_gpu(int ordinal);

inline std::string format_capability(int capability) {
  return std::to_string(capability / 10) + '.' + std::to_string(capability % 10);
}

inline std::string format_version(int version) { return format_capability(version / 1000 * 10 + version % 1000 / 10); }

}  // namespace refocal::cuda
