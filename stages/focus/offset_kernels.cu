#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {
namespace cuda {
namespace {

constexpr int kBaselineThreads = 128;
constexpr int kLanesPerTrace = TraceLines<float>::kMaxBlocks;
constexpr int kTracesPerBlock = kBaselineThreads / kLanesPerTrace;

/// Half a warp takes a trace, with a lane for each of its blocks. All but the samples stays in shared memory.
template <class Real>
__global__ void __launch_bounds__(kBaselineThreads) subtract_fused(const TraceLines<Real> all, Index traces, Real* to) {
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

}  // namespace

template <class Real>
void subtract_baselines(refocal::Stream& stream, Index traces, const TraceLines<Real>& lines, Real* to) {
  const unsigned blocks = grid_for(ceil_div(traces, kTracesPerBlock));
  subtract_fused<<<blocks, kBaselineThreads, 0, handle_of(stream)>>>(lines, traces, to);
  REFOCAL_CUDA(cudaGetLastError());
}

template void subtract_baselines(refocal::Stream&, Index, const TraceLines<float>&, float*);
template void subtract_baselines(refocal::Stream&, Index, const TraceLines<double>&, double*);

}  // namespace cuda

REFOCAL_REDUCTION(BlockReduction<float>);
REFOCAL_REDUCTION(BlockReduction<double>);
REFOCAL_REDUCTION(BaselineReduction<float>);
REFOCAL_REDUCTION(BaselineReduction<double>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<float>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<double>);

}  // namespace refocal
