#include "stages/convolve/repair_cuda.hpp"

#include "engine/backends/cuda/launch.hpp"
#include "engine/core/error.hpp"
#include "stages/convolve/repair_kernel.hpp"

namespace refocal::cuda {
namespace {

/// Direct sums fill the whole GPU and need no double, so up to some thousands of taps they are the quicker.
bool direct_sums_are_quicker(const BlocksCall& call, Index groups) {
  constexpr Index kMultiplyAddsPerSample = 2048;
  constexpr Index kGroupsThatFillAGpu = 64;
  const BlockGrid& grid = call.blocks.grid;
  return call.filter.taps_per_output() <= kMaxTapsInSingle &&
         call.filter.multiply_adds() * grid.z.step * grid.y.step * grid.x.step <=
             kMultiplyAddsPerSample * grid.samples() * ceil_div(kGroupsThatFillAGpu, groups);
}

/// How many thread blocks a cooperative launch can surely have, which is 0 if the GPU takes none.
Index cooperating_blocks(const GpuTraits& gpu) {
  return gpu.can_cooperate ? std::min<Index>(gpu.multiprocessors, kMaxThreadBlocks) : 0;
}

}  // namespace

void repair_blocks(refocal::Stream& stream, const BlocksCall& call, std::byte* scratch, Index scratch_bytes) {
  const BlockGrid& grid = call.blocks.grid;
  const Index groups = std::min({scratch_bytes / repair_group_bytes(grid), grid.count, kMaxThreadBlocks});
  REFOCAL_CHECK(groups >= 1);
  const Index cooperating = grid.samples() >= kMinSamplesForWholeGpu ? cooperating_blocks(traits_of(stream)) : 0;
  const bool is_one_group = cooperating > 0;
  const Index thread_blocks = is_one_group ? cooperating : groups;
  const bool directly = direct_sums_are_quicker(call, thread_blocks);
  if (directly) filter_failed_directly(stream, call.filter, call.blocks);
  call.visit([&]<class In, class Tap>(const BlockedChunk<In, Tap>& blocked) {
    launch(stream, {.blocks = thread_blocks, .threads = kRepairThreads, .cooperates = is_one_group},
           RepairFlagged<In, Tap>{blocked, call, scratch, !directly, is_one_group});
  });
}

}  // namespace refocal::cuda
