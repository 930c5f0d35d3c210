#include "engine/defaults.hpp"

#include "engine/platform/platform.hpp"

namespace refocal {
namespace {

/// This many streams keep the host's threads busy in both directions. More would only take memory.
constexpr Index kGpuStreams = 6;
/// With nothing to copy, a second stream's kernels would only compete. Large chunks leave few gaps between launches.
constexpr Index kResidentStreams = 1;
constexpr Index kMinResidentChunk = kGiB;
constexpr Index kMaxResidentChunk = 4 * kGiB;
constexpr Index kResidentChunksPerCap = 20;
/// A second stream fills the cores while the first waits for a step's last task.
constexpr Index kCpuStreams = 2;
constexpr Index kAutomaticChunk = 16 * kMiB;
/// For many CPU threads a chunk grows, but not so far that it takes the room of the arrays between passes.
constexpr Index kMaxGrownChunk = 64 * kMiB;
constexpr Index kGrownChunksPerCap = 128;
/// A chunk's buffers may be this many times its input, as from bytes to complex64. A chunk that would grow more, as a
/// depth stack does, is made smaller than asked.
constexpr Index kMaxBufferGrowth = 8;
/// A core does this many multiply-adds in a second or less.
constexpr Index kWorkPerThread = Index{3} << 31;
/// Ctrl-C waits for the chunks that are under way, which are this many more than there are streams.
constexpr Index kChunksBeyondStreams = 2;
constexpr double kSecondsToStop = 1;
/// Windows ends a launch after two seconds, and the display stands still while one runs.
constexpr double kSecondsBesideDisplay = 0.25;
/// Starting a read or a write of a file takes about as long as moving this many bytes.
constexpr Index kFileRunBytes = 64 * kKiB;
/// Contiguous runs of this size cost about as much as a further pass that avoids them.
constexpr Index kMinFileRunBytes = 2 * kKiB;
constexpr Index kMemoryRunBytes = 512;
constexpr double kMaxGrowthForRuns = 16;
/// A mean or a range is far cheaper to write than to find again after a kill.
constexpr Index kInputsPerDurableArray = 16;

Index automatic_streams(const EngineSettings& settings, bool gpu) {
  if (!gpu) return kCpuStreams;
  return settings.is_resident ? kResidentStreams : kGpuStreams;
}

Index automatic_chunk_bytes(const EngineSettings& settings, const Resources& resources, const MemoryUse& caps) {
  if (settings.is_resident)
    return std::clamp(caps.device / kResidentChunksPerCap, kMinResidentChunk, kMaxResidentChunk);
  if (resources.backend == Backend::cuda || settings.between_files) return kAutomaticChunk;
  // Threads that share a huge page of a new result would each clear it.
  const Index wanted = resources.threads * platform::kHugePageBytes;
  return std::clamp(std::min(wanted, std::min(caps.device, caps.host) / kGrownChunksPerCap), kAutomaticChunk,
                    kMaxGrownChunk);
}

/// A chunk size that the user has set is kept, unless a watchdog would end the run for it.
Index work_of_chunk(const EngineSettings& settings, const Resources& resources, Index streams) {
  const bool has_watchdog = resources.gpu && resources.gpu->has_watchdog;
  if (settings.chunk_bytes && !has_watchdog) return kUnlimited;
  if (!resources.gpu) return kWorkPerThread * resources.threads;
  const double seconds = has_watchdog ? kSecondsBesideDisplay : kSecondsToStop;
  return static_cast<Index>(resources.gpu->operations_per_second * seconds) / (streams + kChunksBeyondStreams);
}

}  // namespace

Limits choose_limits(const Graph& graph, const EngineSettings& settings, const Resources& resources) {
  const bool gpu = resources.backend == Backend::cuda;
  // On the CPU both caps draw on the same memory.
  const Index share_of_device = gpu ? resources.free_on_device / 4 * 3 : resources.free_on_device / 3;
  const MemoryUse caps{settings.device_memory.value_or(share_of_device),
                       settings.host_memory.value_or(resources.free_on_host / 2)};
  const Index automatic_chunk = automatic_chunk_bytes(settings, resources, caps);
  const Index streams = settings.streams.value_or(automatic_streams(settings, gpu));
  return {
      .streams = streams,
      .chunk_input_bytes = settings.chunk_bytes.value_or(automatic_chunk),
      .chunk_buffer_bytes = settings.chunk_bytes ? kMaxBufferGrowth * *settings.chunk_bytes : automatic_chunk,
      .chunk_work = work_of_chunk(settings, resources, streams),
      .cost_of_double = resources.gpu ? resources.gpu->cost_of_double : 1,
      .is_gpu = resources.gpu.has_value(),
      .caps = caps,
      .run_bytes = settings.between_files ? kFileRunBytes : kMemoryRunBytes,
      .max_growth = settings.chunk_bytes || !settings.between_files ? 1 : kMaxGrowthForRuns,
      .durable_bytes = settings.between_files ? graph.arrays[graph.inputs.front()].bytes() / kInputsPerDurableArray : 0,
      .min_run_bytes = settings.between_files ? kMinFileRunBytes : 0,
      .input_layouts = settings.input_layouts};
}

}  // namespace refocal
