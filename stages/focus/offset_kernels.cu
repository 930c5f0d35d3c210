#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/offset_cuda.hpp"

namespace refocal {
namespace cuda {

template <class Real>
REFOCAL_ON_GPU void SubtractBaselines<Real>::operator()() const {
  static_assert(kLanesPerTrace == 16);
  constexpr int kMaxParts = 2;
  __shared__ std::array<std::array<BlockMoments, kMaxParts * kLanesPerTrace>, kTracesPerBlock> moments;
  __shared__ std::array<std::array<Real, kLanesPerTrace>, kTracesPerBlock> unrests;
  __shared__ std::array<std::array<Baseline<Real>, kMaxParts>, kTracesPerBlock> baselines;
  const int lane = threadIdx.x % kLanesPerTrace;
  const int slot = threadIdx.x / kLanesPerTrace;
  const unsigned half_warp = slot % 2 == 0 ? 0x0000FFFFU : 0xFFFF0000U;
  for (Index trace = Index{blockIdx.x} * kTracesPerBlock + slot; trace < traces;
       trace += Index{gridDim.x} * kTracesPerBlock) {
    const Index first = trace * all.parts * all.samples;
    TraceLines<Real> lines = all;
    lines.numbers += first;
    const BlockReduction<Real> of_blocks{lines, moments[slot].data()};
    const BaselineReduction<Real> of_lines{lines, moments[slot].data(), baselines[slot].data()};
    for (Index line = 0; line < lines.parts; ++line) {
      if (const Index block = line * lines.blocks + lane; lane < lines.blocks)
        of_blocks.finish(block, join_terms(of_blocks, of_blocks.terms(block), 0, lines.block_size(lane), 1));
      __syncwarp(half_warp);
      unrests[slot][lane] = of_lines.template unrest_of<1>(line, lane)[0];
      __syncwarp(half_warp);
      auto total = join_terms(of_lines, of_lines.terms(line, unrests[slot]), lane, lines.blocks, kLanesPerTrace);
      for (int apart = kLanesPerTrace / 2; apart > 0; apart /= 2) {
        total = of_lines.join(
            total, {__shfl_xor_sync(half_warp, total.sum, apart), __shfl_xor_sync(half_warp, total.weight, apart)});
      }
      if (lane == 0) of_lines.finish(line, total);
      __syncwarp(half_warp);
    }
    SubtractBaselineKernel<Real>{lines, baselines[slot].data(), to + first}(0, {lane, lines.samples, kLanesPerTrace});
    __syncwarp(half_warp);
  }
}

}  // namespace cuda

REFOCAL_KERNEL(cuda::SubtractBaselines<float>);
REFOCAL_KERNEL(cuda::SubtractBaselines<double>);
REFOCAL_REDUCTION(BlockReduction<float>);
REFOCAL_REDUCTION(BlockReduction<double>);
REFOCAL_REDUCTION(BaselineReduction<float>);
REFOCAL_REDUCTION(BaselineReduction<double>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<float>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<double>);

}  // namespace refocal
