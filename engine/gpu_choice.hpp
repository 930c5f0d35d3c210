#pragma once

#include <optional>
#include <vector>

#include "engine/backends/device.hpp"
#include "engine/core/share.hpp"

namespace refocal {

struct DeviceChoice {
  /// With none, a GPU if it is usable, else the CPU.
  std::optional<Backend> backend;
  /// Those that are named, which may repeat. With none it is one of the machine's, or `all`.
  std::vector<int> gpus;
  bool all = false;

  bool operator==(const DeviceChoice&) const = default;
};

/// As the `device` setting spells these: "cuda:0,1".
std::string name_gpus(const std::vector<int>& gpus);

/// What one of a machine's processes gets, where they are dealt out in turn. Each gets at least one.
std::vector<int> assign_gpus(const DeviceChoice& choice, int present, const Share& local_rank);

/// How often one is dealt to any of these processes.
Index users_of_gpu(int gpu, const DeviceChoice& choice, int present, Index local_ranks);

}  // namespace refocal
