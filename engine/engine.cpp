#include "engine/engine.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/cpu/device.hpp"
#include "engine/cuda/open.hpp"
#include "engine/defaults.hpp"
#include "engine/platform/platform.hpp"

namespace refocal {
namespace {

std::unique_ptr<Device> open_device(const DeviceChoice& choice, Executor& executor, std::string& why_no_gpu) {
  if (choice.backend != Backend::cpu) {
    try {
      return cuda::open_device(choice.ordinal, executor);
    } catch (const RunError& error) {
      if (choice.backend) throw InputError(text("cannot use cuda:{}: {}", choice.ordinal, error.what()));
      why_no_gpu = error.what();
    }
  }
  return std::make_unique<cpu::Device>(executor);
}

}  // namespace

Engine::Engine(const EngineSettings& settings)
    : executor_(make_tbb_executor(static_cast<int>(settings.threads.value_or(available_threads())))),
      device_(open_device(settings.device, *executor_, why_no_gpu_)),
      workspace_(*device_, *executor_) {}

Limits Engine::limits_for(const Graph& graph, const EngineSettings& settings) const {
  device_->activate();
  for (const Node& node : graph.nodes) node.step->check(*device_);
  return choose_limits(graph, settings,
                       {device_->backend(), executor_->threads(), device_->free_bytes() + workspace_.device_bytes(),
                        platform::available_memory()});
}

Plan Engine::plan(const Graph& graph, const EngineSettings& settings) const {
  return make_plan(graph, limits_for(graph, settings));
}

Job Engine::prepare(const Graph& graph, const EngineSettings& settings) {
  return prepare(plan(graph, settings), settings);
}

Job Engine::prepare(Plan planned, const EngineSettings& settings) {
  std::filesystem::path scratch = settings.scratch.value_or("");
  if (!settings.scratch && !settings.between_files &&
      std::ranges::any_of(planned.intermediates, &Intermediate::on_disk))
    scratch = std::filesystem::temp_directory_path();
  return {std::move(planned), workspace_, std::move(scratch)};
}

}  // namespace refocal
