#pragma once

// Decimation by D is y[m] = sum over p < D and q < 21 of w[q D + p] * x[first_0 + (m + q) D + p]. For one phase p that
// is a short filter, which a thread slides along its samples in registers. Neighbouring threads take neighbouring
// phases, so they load neighbouring samples, and their sums are added at the end.

#include "engine/backends/cuda/kernel.cuh"
#include "stages/resample/filters.hpp"
#include "stages/resample/sum_kernels.hpp"

namespace refocal::cuda {

inline constexpr int kTapsPerPhase = 2 * kPolyphaseReach + 1;

/// It is not inlined, as the kernel would have it for each sample of a run.
template <class Sample>
__device__ __noinline__ Summed<Sample> sample_near_end(const ResamplingSums<Sample>& sums, Index line, Index sample) {
  return sums.sample_at(line, sample);
}

/// The samples of one phase that a run needs.
template <class Sample>
using PhaseSamples = std::array<Summed<Sample>, kRunLength<Sample> + kTapsPerPhase - 1>;

/// Loads all of them before any is used, so that the loads overlap.
template <class Sample>
__device__ __forceinline__ PhaseSamples<Sample> load_phase(const ResamplingSums<Sample>& sums, Index line,
                                                           Index first) {
  constexpr int kCount = std::tuple_size_v<PhaseSamples<Sample>>;
  PhaseSamples<Sample> samples{};
  if (sums.holds(first, (kCount - 1) * sums.down + 1)) {
    const Sample* next = sums.address(line, first);
#pragma unroll
    for (int n = 0; n < kCount; ++n, next += sums.down) samples[n] = static_cast<Summed<Sample>>(*next);
  } else {
#pragma unroll
    for (int n = 0; n < kCount; ++n) samples[n] = sample_near_end(sums, line, first + n * sums.down);
  }
  return samples;
}

template <class Sample>
__device__ __forceinline__ void add_phase(std::array<Summed<Sample>, kRunLength<Sample>>& run,
                                          const ResamplingSums<Sample>& sums, int phase,
                                          const PhaseSamples<Sample>& samples) {
  // Only phase 0 has the filter's last tap.
  const RealOf<Summed<Sample>>* next = sums.weights + phase;
#pragma unroll
  for (int q = 0; q < kTapsPerPhase; ++q, next += sums.down) {
    const auto weight = q + 1 < kTapsPerPhase || phase == 0 ? *next : 0;
#pragma unroll
    for (int m = 0; m < kRunLength<Sample>; ++m) add_product(run[m], samples[m + q], weight);
  }
}

template <class Sample>
REFOCAL_ON_GPU void DecimateRuns<Sample>::operator()() const {
  using Value = Summed<Sample>;
  constexpr int kRun = kRunLength<Sample>;
  // The odd pitch avoids bank conflicts.
  __shared__ Value partial[kDecimationThreads][kRun + 1];
  const int lanes = 1 << lane_bits;
  const int lane = threadIdx.x % lanes;
  Index line = (Index{blockIdx.x} * kDecimationThreads + threadIdx.x) >> lane_bits;
  const Index first_output = take_digit(line, runs_per_line) * kRun;
  const Index first = sums.footprint(first_output).first;

  std::array<Value, kRun> run{};
  for (int phase = lane; phase < sums.down && line < sums.lines; phase += lanes)
    add_phase(run, sums, phase, load_phase(sums, line, first + phase));
#pragma unroll
  for (int m = 0; m < kRun; ++m) partial[threadIdx.x][m] = run[m];
  __syncwarp();
  for (int m = lane; m < kRun && first_output + m < sums.axis.outputs && line < sums.lines; m += lanes) {
    Value total{};
    for (int other = 0; other < lanes; ++other) total = total + partial[threadIdx.x - lane + other][m];
    if (!is_finite(total)) total = sums.exact_sum(line, sums.footprint(first_output + m));
    sums.output[line * sums.axis.outputs + first_output + m] = total;
  }
}

}  // namespace refocal::cuda
