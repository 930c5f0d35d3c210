// The outputs that the fused kernel leaves uncertain are few, and each takes a chain of loads. A kernel of their own
// has enough threads to hide that wait, where the fused one would stand idle.

#include "stages/convolve/filter_types.cuh"
#include "stages/convolve/verify_kernel.hpp"

namespace refocal::cuda {
namespace {

/// Lists the places of a block's uncertain outputs, as many as fit, and counts them all.
__device__ void list_uncertain(const MaskGroup* masks, unsigned samples, unsigned& count, std::uint16_t* places) {
  if (threadIdx.x * MaskGroup::kSamples >= samples) return;
  const MaskGroup group = masks[threadIdx.x];
  unsigned own = 0;
  for (const unsigned pair : group.pairs) own += __popc(pair);
  unsigned next = atomicAdd(&count, own);
  if (next + own > samples / kSamplesPerEntry) return;
  unsigned mask = threadIdx.x * MaskGroup::kMasks;
  for (const unsigned pair : group.pairs) {
    for (unsigned bits = pair; bits != 0; bits &= bits - 1) {
      const unsigned bit = __ffs(static_cast<int>(bits)) - 1;
      places[next++] = bit % kSamplesPerMask * (samples / kSamplesPerMask) + mask + bit / kSamplesPerMask;
    }
    mask += 2;
  }
}

}  // namespace

template <class In, class Tap>
REFOCAL_ON_GPU void VerifyMasked<In, Tap>::operator()() const {
  extern __shared__ std::uint16_t uncertain_places[];
  __shared__ unsigned count;
  __shared__ unsigned spent;
  const Blocks& blocks = blocked.blocks;
  if (blocks.summary->threshold == 0) return;
  const auto samples = static_cast<unsigned>(blocks.grid.samples());
  const auto pitch = static_cast<unsigned>(blocks.grid.x.size);
  // The tiles that would redo a block also cover much of its neighbours, so it may spend twice as much.
  const auto budget = static_cast<unsigned>(2 * blocks.budget);
  const auto spend = [&](unsigned cost) { return atomicAdd(&spent, cost) + cost <= budget; };
  for (Index block = blockIdx.x; block < blocks.grid.count; block += gridDim.x) {
    const float threshold = blocks.records[block].threshold;
    if (threshold == 0) continue;
    __syncthreads();
    if (threadIdx.x == 0) count = spent = 0;
    __syncthreads();
    list_uncertain(masks + block * (samples / MaskGroup::kSamples), samples, count, uncertain_places);
    __syncthreads();
    bool holds = count <= samples / kSamplesPerEntry;
    const Site corner = blocks.grid.corner_of(block, blocked.chunk.layout);
    for (unsigned i = threadIdx.x; holds && i < count; i += blockDim.x) {
      const Site site = corner.moved(0, uncertain_places[i] / pitch, uncertain_places[i] % pitch);
      holds = blocked.verify(site, threshold, pitch < samples ? 2 : 1, spend);
    }
    if (!holds) blocks.flag(block, &BlockRecord::failed);
  }
}

REFOCAL_FILTER_KERNELS(VerifyMasked, float);

}  // namespace refocal::cuda
