#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {
namespace cuda {
namespace {

constexpr int kBaselineThreads = 128;
constexpr int kLanesPerTrace = TraceLines<float>::kMaxBlocks;
constexpr int kTracesPerBlock = kBaselineThreads / kLanesPerTrace;

template <class Reduction, class Terms>
__device__ void reduce_in_thread(const Reduction& reduction, Index group, Index members, const Terms& terms) {
  reduction.finish(group, join_terms(reduction, terms, 0, members, 1));
}

/// Half a warp takes a trace, with a lane for each of its blocks.
template <class Real>
__global__ void __launch_bounds__(kBaselineThreads)
    subtract_fused(REFOCAL_IN_PLACE const BaselineKernels<Real> kernels, Index traces) {
  static_assert(kLanesPerTrace == 16);
  __shared__ std::array<std::array<Real, kLanesPerTrace>, kTracesPerBlock> unrests;
  const TraceLines<Real>& lines = kernels.blocks.lines;
  const int lane = threadIdx.x % kLanesPerTrace;
  const int slot = threadIdx.x / kLanesPerTrace;
  const unsigned half_warp = slot % 2 == 0 ? 0x0000FFFFU : 0xFFFF0000U;
  for (Index trace = Index{blockIdx.x} * kTracesPerBlock + slot; trace < traces;
       trace += Index{gridDim.x} * kTracesPerBlock) {
    for (Index line = trace * lines.parts; line < (trace + 1) * lines.parts; ++line) {
      if (const Index block = line * lines.blocks + lane; lane < lines.blocks)
        reduce_in_thread(kernels.blocks, block, lines.block_size(lane), kernels.blocks.terms(block));
      __syncwarp(half_warp);
      unrests[slot][lane] = kernels.baselines.template unrest_of<1>(line, lane)[0];
      __syncwarp(half_warp);
      if (lane == 0)
        reduce_in_thread(kernels.baselines, line, lines.blocks, kernels.baselines.terms(line, unrests[slot]));
      __syncwarp(half_warp);
    }
    kernels.subtract(trace, Columns(lane, lines.samples, kLanesPerTrace));
  }
}

}  // namespace

template <class Real>
void subtract_baselines(refocal::Stream& stream, Index traces, const BaselineKernels<Real>& kernels) {
  subtract_fused<<<grid_for(ceil_div(traces, kTracesPerBlock)), kBaselineThreads, 0, handle_of(stream)>>>(kernels,
                                                                                                          traces);
  REFOCAL_CUDA(cudaGetLastError());
}

template void subtract_baselines(refocal::Stream&, Index, const BaselineKernels<float>&);
template void subtract_baselines(refocal::Stream&, Index, const BaselineKernels<double>&);

}  // namespace cuda

REFOCAL_REDUCTION(BlockReduction<float>);
REFOCAL_REDUCTION(BlockReduction<double>);
REFOCAL_REDUCTION(BaselineReduction<float>);
REFOCAL_REDUCTION(BaselineReduction<double>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<float>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<double>);

}  // namespace refocal
