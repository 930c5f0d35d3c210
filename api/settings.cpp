#include "api/settings.hpp"

#include "engine/graph/graph.hpp"

namespace refocal::api {

EngineSettings settings_for(const Pipeline& pipeline, const CallerArray& input, const Document& document) {
  EngineSettings settings = pipeline.settings();
  std::optional<int> gpu = input.gpu();
  settings.is_resident = gpu.has_value();
  for (const auto& named : document.arrays) gpu = gpu ? gpu : named.second.gpu();
  if (!gpu) return settings;
  const DeviceChoice& choice = settings.device;
  const bool takes_the_first = choice.backend != Backend::cpu && choice.gpus.empty();
  if ((takes_the_first && *gpu > 0) || choice.all || contains(choice.gpus, *gpu))
    settings.device = {Backend::cuda, {*gpu}};
  return settings;
}

}  // namespace refocal::api
