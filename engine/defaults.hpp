#pragma once

#include "engine/planner/planner.hpp"
#include "engine/settings.hpp"

namespace refocal {

/// What a job may draw on.
struct Resources {
  Backend backend = Backend::cpu;
  Index threads = 1;
  Index free_on_device = 0;
  Index free_on_host = 0;
  /// Of several GPUs, it has the least of each.
  std::optional<GpuTraits> gpu;
};

/// Turns the settings into the planner's limits, and chooses each one that was left out.
Limits choose_limits(const Graph& graph, const EngineSettings& settings, const Resources& resources);

}  // namespace refocal
