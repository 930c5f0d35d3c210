#include "engine/engine.hpp"

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/cpu/device.hpp"
#include "engine/cuda/open.hpp"
#include "engine/platform/platform.hpp"

namespace refocal {
namespace {

/// Enough relayed chunks to keep the host's threads busy in both directions while others compute.
constexpr Index kGpuStreams = 12;
/// Files are not relayed, and more would only take memory.
constexpr Index kGpuStreamsBetweenFiles = 6;
/// A second stream fills the cores while the first waits for a step's last task.
constexpr Index kCpuStreams = 2;
constexpr Index kAutomaticChunk = 16 * kMiB;
/// From bytes to complex64. A chunk that would grow more, as a depth stack does, is made smaller than asked.
constexpr Index kMostGrowth = 8;
/// About a second of backprojection, which is how long Ctrl-C then takes.
constexpr Index kGpuPoints = Index{1} << 39;
constexpr Index kPointsAThread = Index{1} << 27;
/// Starting a run takes about as long as moving this much.
constexpr Index kRunInAFile = 64 * kKiB;
constexpr Index kRunInMemory = 512;
constexpr double kMostGrowthForRuns = 16;
/// A mean or a range is far cheaper to write than to find again after a kill.
constexpr Index kInputsADurableArray = 16;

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
  const bool gpu = device_->backend() == Backend::cuda;
  // On the CPU both caps draw on the same memory.
  const Index free_on_device = device_->free_bytes() + workspace_.device_bytes();
  const MemoryUse caps{settings.device_memory.value_or(gpu ? free_on_device / 4 * 3 : free_on_device / 3),
                       settings.host_memory.value_or(platform::available_memory() / 2)};
  const Index gpu_streams = settings.between_files ? kGpuStreamsBetweenFiles : kGpuStreams;
  return {
      .streams = settings.streams.value_or(gpu ? gpu_streams : kCpuStreams),
      .chunk_input_bytes = settings.chunk_bytes.value_or(kAutomaticChunk),
      .chunk_buffer_bytes = settings.chunk_bytes ? kMostGrowth * *settings.chunk_bytes : kAutomaticChunk,
      .chunk_points = settings.chunk_bytes ? kUnlimited
                      : gpu                ? kGpuPoints
                                           : kPointsAThread * executor_->threads(),
      .caps = caps,
      .run_bytes = settings.between_files ? kRunInAFile : kRunInMemory,
      .most_growth = settings.chunk_bytes || !settings.between_files ? 1 : kMostGrowthForRuns,
      .durable_bytes = settings.between_files ? graph.arrays[graph.inputs.front()].bytes() / kInputsADurableArray : 0,
      .are_files = settings.between_files,
      .grain = settings.input_grain};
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
