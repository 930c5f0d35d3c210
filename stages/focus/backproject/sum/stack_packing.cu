#include <cuda_fp16.h>

#include "engine/backends/cuda/api.hpp"
#include "stages/focus/backproject/sum/stack_layout.cuh"

namespace refocal::backproject {
namespace {

constexpr int kThreads = cuda::kWarp * kPiecesPerSample;
constexpr int kFramesPerThread = kStackFrames / kPiecesPerSample;

/// A warp looks through one table.
__global__ void __launch_bounds__(kThreads)
    find_peaks(const Complex<float>* __restrict__ tables, Index frames, int size, Stacks stacks) {
  const Index table = Index{blockIdx.x} * (kThreads / cuda::kWarp) + threadIdx.x / cuda::kWarp;
  const Index frame = table / stacks.traces;
  if (frame >= frames) return;
  // The bits of magnitudes are in the order of their values, and those of NaN and Inf come last.
  const auto bits = [](float part) { return __float_as_uint(part) & 0x7FFFFFFFU; };
  unsigned peak = 0;
#pragma unroll 8
  for (int sample = threadIdx.x % cuda::kWarp; sample < size; sample += cuda::kWarp) {
    const Complex<float> value = tables[table * size + sample];
    peak = max(peak, max(bits(value.re), bits(value.im)));
  }
  for (int lanes = cuda::kWarp / 2; lanes > 0; lanes /= 2) peak = max(peak, __shfl_xor_sync(~0U, peak, lanes));
  if (threadIdx.x % cuda::kWarp != 0) return;
  if (!isfinite(__uint_as_float(peak))) {
    atomicOr(&stacks.spoilt[frame / kStackFrames * stacks.traces + table % stacks.traces], 1U << frame % kStackFrames);
  } else if (peak > stacks.peaks[frame]) {
    atomicMax(&stacks.peaks[frame], peak);
  }
}

__device__ uint4 bits_of(const std::array<half2, kFramesPerThread>& parts) {
  uint4 bits;
  memcpy(&bits, parts.data(), sizeof bits);
  return bits;
}

/// A block packs one trace of a stack. A warp reads along the samples of four frames.
__global__ void __launch_bounds__(kThreads)
    pack(const Complex<float>* __restrict__ tables, Index frames, int size, Stacks stacks) {
  const Index stack = blockIdx.x / stacks.traces;
  const Index trace = blockIdx.x % stacks.traces;
  const unsigned quad = threadIdx.x / cuda::kWarp;
  const Index first_frame = stack * kStackFrames + quad * kFramesPerThread;
  const unsigned spoilt = stacks.spoilt[blockIdx.x] >> quad * kFramesPerThread;
  std::array<float, kFramesPerThread> scales;
  for (int i = 0; i < kFramesPerThread; ++i) scales[i] = ldexpf(1, scale_exponent(stacks.peaks[first_frame + i]));
  const auto table_in = [&](Index plane) { return plane_of(stacks, plane) + trace * pieces_per_table(stacks); };
#pragma unroll 2
  for (int sample = threadIdx.x % cuda::kWarp; sample < stacks.samples; sample += cuda::kWarp) {
    std::array<Complex<float>, kFramesPerThread> values{};
    for (int i = 0; i < kFramesPerThread; ++i) {
      if (sample < size && first_frame + i < frames && (spoilt >> i & 1U) == 0)
        values[i] = tables[((first_frame + i) * stacks.traces + trace) * size + sample] * scales[i];
    }
    if (stacks.method == StackMethod::gather) {
      auto* const to = reinterpret_cast<float4*>(table_in(2 * stack + quad / 4) + single_piece(sample, quad % 4 * 2));
      for (int i = 0; i < 2; ++i)
        to[i] = {values[2 * i].re, values[2 * i].im, values[2 * i + 1].re, values[2 * i + 1].im};
      continue;
    }
    std::array<half2, kFramesPerThread> high;
    std::array<half2, kFramesPerThread> low;
    for (int i = 0; i < kFramesPerThread; ++i) {
      high[i] = __floats2half2_rn(values[i].re, values[i].im);
      low[i] = __floats2half2_rn(values[i].re - __low2float(high[i]), values[i].im - __high2float(high[i]));
    }
    const bool has_low = stacks.method == StackMethod::two_halves;
    table_in(has_low ? 2 * stack : stack)[half_piece(sample, quad)] = bits_of(high);
    if (has_low) table_in(2 * stack + 1)[half_piece(sample, quad)] = bits_of(low);
  }
}

}  // namespace

void pack_stacks(Stream& stream, const Complex<float>* tables, Index frames, Index size, const Stacks& stacks) {
  const cudaStream_t handle = cuda::handle_of(stream);
  const Index peak_blocks = ceil_div(frames * stacks.traces, kThreads / cuda::kWarp);
  const Index pack_blocks = stacks.count * stacks.traces;
  REFOCAL_CHECK(cuda::grid_for(peak_blocks + pack_blocks) == peak_blocks + pack_blocks);
  REFOCAL_CUDA(cudaMemsetAsync(stacks.peaks, 0, stacks.notes() * sizeof *stacks.peaks, handle));
  find_peaks<<<cuda::grid_for(peak_blocks), kThreads, 0, handle>>>(tables, frames, static_cast<int>(size), stacks);
  REFOCAL_CUDA(cudaGetLastError());
  pack<<<cuda::grid_for(pack_blocks), kThreads, 0, handle>>>(tables, frames, static_cast<int>(size), stacks);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace refocal::backproject
