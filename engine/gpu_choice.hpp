#pragma once

#include <optional>
#include <vector>

#include "engine/backends/device.hpp"
#include "engine/core/share.hpp"

namespace refocal {

struct DeviceChoice {
  /// If this is empty, a GPU is used where one works, and otherwise the CPU.
  std::optional<Backend> backend;
  /// The GPUs that were named, which may repeat. If there are none, one of the machine's is used, or every one with
  /// `all`.
  std::vector<int> gpus;
  bool all = false;

  bool operator==(const DeviceChoice&) const = default;
};

/// Names GPUs as the `device` setting does, such as "cuda:0,1".
std::string name_gpus(const std::vector<int>& gpus);

/// The GPUs of one of a machine's processes. They are assigned round-robin, and each process gets at least one.
std::vector<int> assign_gpus(const DeviceChoice& choice, int present, const Share& local_rank);

/// How many times assign_gpus gives this GPU to any of the machine's processes.
Index users_of_gpu(int gpu, const DeviceChoice& choice, int present, Index local_ranks);

}  // namespace refocal
