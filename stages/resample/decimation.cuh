#pragma once

// Decimation by D is y[m] = sum over p < D and q < 21 of w[q D + p] * x[first_0 + (m + q) D + p]. For one phase p that
// is a short filter, which a thread slides along its samples in registers. Neighbouring threads take neighbouring
// phases, so they load neighbouring samples, and their sums are added at the end.

#include <bit>

#include "engine/backends/cuda/api.hpp"
#include "stages/resample/filters.hpp"
#include "stages/resample/sums.hpp"

namespace refocal::cuda {

inline constexpr int kDecimationThreads = 128;
inline constexpr int kTapsPerPhase = 2 * kPolyphaseReach + 1;

/// A run is the consecutive outputs of which a thread holds sums.
template <class Sample>
inline constexpr int kRunLength = 128 / sizeof(Summed<Sample>);

/// It is not inlined, as the kernel would have it for each sample of a run.
template <class Sample>
__device__ __noinline__ Summed<Sample> sample_near_end(const ResamplingSums<Sample>& sums, Index line, Index sample) {
  return sums.sample_at(line, sample);
}

/// Adds one phase to the sums of a run. `sample(n)` is that phase's sample n.
template <class Sample, class SampleAt>
__device__ __forceinline__ void add_phase(std::array<Summed<Sample>, kRunLength<Sample>>& run,
                                          const ResamplingSums<Sample>& sums, int phase, const SampleAt& sample) {
  const auto down = static_cast<int>(sums.down);
  std::array<RealOf<Summed<Sample>>, kTapsPerPhase> weights{};
#pragma unroll
  for (int q = 0; q < kTapsPerPhase; ++q) {
    if (q + 1 < kTapsPerPhase || phase == 0) weights[q] = sums.weights[q * down + phase];
  }
#pragma unroll
  for (int n = 0; n < kRunLength<Sample> + kTapsPerPhase - 1; ++n) {
    const Summed<Sample> value = sample(n);
#pragma unroll
    for (int q = 0; q < kTapsPerPhase; ++q) {
      if (n >= q && n - q < kRunLength<Sample>) add_product(run[n - q], value, weights[q]);
    }
  }
}

/// Each run has 2^lane_bits threads, which share its phases.
template <class Sample>
__global__ void __launch_bounds__(kDecimationThreads, 4)
    decimate_runs(REFOCAL_IN_PLACE const ResamplingSums<Sample> sums, int lane_bits, Index runs_per_line) {
  using Value = Summed<Sample>;
  constexpr int kRun = kRunLength<Sample>;
  // The odd pitch avoids bank conflicts.
  __shared__ Value partial[kDecimationThreads][kRun + 1];
  const int lanes = 1 << lane_bits;
  const int lane = threadIdx.x % lanes;
  const auto down = static_cast<int>(sums.down);
  Index line = (Index{blockIdx.x} * kDecimationThreads + threadIdx.x) >> lane_bits;
  const Index first_output = take_digit(line, runs_per_line) * kRun;
  const Index first = sums.footprint(first_output).first;

  std::array<Value, kRun> run{};
  const bool is_inside = sums.holds(first, Index{kRun + kTapsPerPhase - 1} * down);
  for (int phase = lane; phase < down && line < sums.lines; phase += lanes) {
    if (is_inside) {
      const Sample* const samples = sums.address(line, first + phase);
      add_phase(run, sums, phase, [&](int n) { return static_cast<Value>(samples[n * down]); });
    } else {
      add_phase(run, sums, phase, [&](int n) { return sample_near_end(sums, line, first + phase + n * down); });
    }
  }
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

/// Returns false unless the sums are those of a decimation.
template <class Sample>
bool try_decimate(refocal::Stream& stream, const ResamplingSums<Sample>& sums) {
  if (sums.positions != nullptr || sums.up != 1) return false;
  const int lane_bits = std::bit_width(static_cast<unsigned>(std::min<Index>(sums.down, kWarp) - 1));
  const Index runs_per_line = ceil_div(sums.axis.outputs, kRunLength<Sample>);
  const Index blocks = ceil_div(sums.lines * runs_per_line << lane_bits, kDecimationThreads);
  if (grid_for(blocks) != blocks) return false;
  decimate_runs<<<grid_for(blocks), kDecimationThreads, 0, handle_of(stream)>>>(sums, lane_bits, runs_per_line);
  REFOCAL_CUDA(cudaGetLastError());
  return true;
}

}  // namespace refocal::cuda
