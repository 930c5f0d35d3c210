#include "engine/engine.hpp"

#include "engine/backends/cpu/device.hpp"
#include "engine/backends/cuda/compiler.hpp"
#include "engine/backends/cuda/libraries.hpp"
#include "engine/backends/cuda/open.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/defaults.hpp"
#include "engine/platform/platform.hpp"
#include "engine/platform/process_limits.hpp"
#include "engine/platform/tbb_executor.hpp"

namespace refocal {
namespace {

int automatic_threads(const Share& local_rank) {
  return static_cast<int>(std::max<Index>(available_threads() / local_rank.count, 1));
}

/// The bytes that a job's buffers may map under `ulimit -v` and `ulimit -d`, after room is left for its other needs.
Index mappable_bytes(const Graph& graph, const EngineSettings& settings, Backend backend, Index threads) {
  const std::optional<Index> left = platform::address_space_left();
  if (!left) return kUnlimited;
  // The threads may have started in an earlier job, and none is started that would take more than a quarter.
  Index bytes = std::max(platform::address_space_left(threads).value_or(0), *left / 2);
  // A caller may allocate the result after the plan is made.
  if (!settings.between_files && !settings.is_resident)
    bytes = std::max(bytes - graph.arrays[graph.outputs.front()].bytes(), bytes / 16);
  // cuFFT and NVRTC are loaded on first use.
  constexpr Index kCudaLibraryBytes = 512 * kMiB;
  if (backend == Backend::cuda) bytes = std::max(bytes - kCudaLibraryBytes, bytes / 4);
  // The rest is for decoding, FFT plans and the like.
  return std::max<Index>(bytes, 0) / 4 * 3;
}

/// One plan must suit all of a job's GPUs.
std::optional<GpuTraits> weakest_gpu(const std::vector<Device*>& devices) {
  std::optional<GpuTraits> weakest;
  for (const Device* const device : devices) {
    const std::optional<GpuTraits> gpu = device->gpu();
    if (!gpu) continue;
    const GpuTraits others = weakest.value_or(*gpu);
    weakest = {std::min(others.capability, gpu->capability),
               std::min(others.shared_bytes_per_block, gpu->shared_bytes_per_block),
               std::min(others.shared_bytes_per_multiprocessor, gpu->shared_bytes_per_multiprocessor),
               std::min(others.cache_bytes, gpu->cache_bytes),
               std::min(others.operations_per_second, gpu->operations_per_second),
               std::max(others.cost_of_double, gpu->cost_of_double),
               others.has_watchdog || gpu->has_watchdog,
               std::min(others.multiprocessors, gpu->multiprocessors),
               others.can_cooperate && gpu->can_cooperate};
  }
  return weakest;
}

}  // namespace

Engine::Engine(const EngineSettings& settings)
    : local_rank_(settings.local_rank),
      executor_(make_tbb_executor(static_cast<int>(settings.threads.value_or(automatic_threads(local_rank_))))) {
  const DeviceChoice& choice = settings.device;
  try {
    if (choice.backend != Backend::cpu) open_gpus(choice);
  } catch (const RunError& error) {
    if (choice.backend) throw InputError(text("cannot use {}: {}", id_, error.what()));
    why_no_gpu_ = error.what();
  }
  if (units_.empty())
    id_ = units_.emplace_back(std::make_unique<cpu::Device>(*executor_), *executor_, local_rank_.count).device->id();
}

void Engine::open_gpus(const DeviceChoice& choice) {
  id_ = choice.all ? "cuda:all" : name_gpus(choice.gpus.empty() ? std::vector{0} : choice.gpus);
  const int present = cuda::count_gpus();
  // Most jobs have a transform, which a GPU without cuFFT would refuse.
  if (!choice.backend) cuda::check_cufft_is_installed();
  const std::vector<int> gpus = assign_gpus(choice, present, local_rank_);
  id_ = name_gpus(gpus);
  for (const int gpu : gpus)
    units_.emplace_back(cuda::open_device(gpu, *executor_), *executor_,
                        users_of_gpu(gpu, choice, present, local_rank_.count));
}

std::vector<Device*> Engine::devices() const {
  std::vector<Device*> all;
  for (const Unit& unit : units_) all.push_back(unit.device.get());
  return all;
}

std::string Engine::description() const {
  std::vector<std::string> names;
  for (const Unit& unit : units_) names.push_back(unit.device->description());
  const bool are_alike = names.size() > 1 && std::ranges::count(names, names[0]) == std::ssize(names);
  return are_alike ? text("{} x {}", names.size(), names[0]) : join(names);
}

bool Engine::was_reset() const { return std::ranges::any_of(devices(), &Device::was_reset); }

Index Engine::free_on_each_device() const {
  Index smallest = kUnlimited;
  for (const Unit& unit : units_) {
    unit.device->activate();
    smallest = std::min(smallest, unit.device->free_bytes() / unit.users + unit.workspace.device_bytes());
  }
  return smallest;
}

Limits Engine::limits_for(const Graph& graph, const EngineSettings& settings) const {
  for (const Unit& unit : units_) {
    unit.device->activate();
    for (const Node& node : graph.nodes) node.step->check(*unit.device);
  }
  Resources resources{device().backend(), executor_->threads(), free_on_each_device(),
                      platform::available_memory() / local_rank_.count, weakest_gpu(devices())};
  const Index mappable = mappable_bytes(graph, settings, resources.backend, resources.threads);
  // A GPU's memory takes addresses in the process too, so the GPUs get half.
  const Index per_device = resources.backend == Backend::cuda ? mappable / (2 * std::ssize(units_)) : mappable;
  resources.free_on_device = std::min(resources.free_on_device, per_device);
  resources.free_on_host = std::min(resources.free_on_host, mappable);
  Limits limits = choose_limits(graph, settings, resources);
  limits.devices = std::ssize(units_);
  if (resources.gpu) {
    // NVRTC is loaded only for a job that gains by it.
    const Fusion fusion{*resources.gpu, settings.min_fused_elements};
    if (needs_compiler(graph, fusion) && cuda::can_compile(fusion.gpu.capability)) limits.fusion = fusion;
  }
  return limits;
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
  std::vector<Workspace*> workspaces;
  for (Unit& unit : units_) workspaces.push_back(&unit.workspace);
  return {std::move(planned), workspaces, std::move(scratch)};
}

}  // namespace refocal
