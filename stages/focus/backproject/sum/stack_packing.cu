#include <cuda_fp16.h>

#include "engine/backends/cuda/kernel.cuh"
#include "stages/focus/backproject/sum/stack_kernels.hpp"
#include "stages/focus/backproject/sum/stack_layout.cuh"

namespace refocal {
namespace backproject {
namespace {

/// Reads the tables of one trace in a stack. Samples are scaled, and 0 where there are none or they are spoilt.
class StackReader {
 public:
  __device__ StackReader(const Complex<float>* tables, Index frames, int size, const Stacks& stacks, Index stack,
                         Index trace)
      : first_(tables + (stack * kStackFrames * stacks.traces + trace) * size),
        pitch_(stacks.traces * size),
        size_(size),
        peaks_(stacks.peaks + stack * kStackFrames) {
    const Index left = frames - stack * kStackFrames;
    usable_ = ~stacks.spoilt[stack * stacks.traces + trace] & (left < kStackFrames ? (1U << left) - 1 : ~0U);
  }

  [[nodiscard]] __device__ Complex<float> operator()(int frame, int sample) const {
    if (sample >= size_ || (usable_ >> frame & 1U) == 0) return {};
    return first_[frame * pitch_ + sample] * ldexpf(1, scale_exponent(peaks_[frame]));
  }

 private:
  const Complex<float>* __restrict__ first_;
  Index pitch_;
  int size_;
  const std::uint32_t* __restrict__ peaks_;
  unsigned usable_;
};

}  // namespace

REFOCAL_ON_GPU void FindPeaks::operator()() const {
  const Index table = Index{blockIdx.x} * (kPackingThreads / cuda::kWarp) + threadIdx.x / cuda::kWarp;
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

template <StackMethod kMethod>
REFOCAL_ON_GPU void PackStacks<kMethod>::operator()() const {
  const Index stack = blockIdx.x / stacks.traces;
  const Index trace = blockIdx.x % stacks.traces;
  const StackReader read(tables, frames, size, stacks, stack, trace);
  const StackStrides strides(stacks);
  uint4* __restrict__ const table = reinterpret_cast<uint4*>(stacks.packed) + trace * strides.trace +
                                    (kMethod == StackMethod::half ? stack : 2 * stack) * strides.plane;
  if constexpr (kMethod == StackMethod::gather) {
    // A warp reads four samples of 16 frames.
    const int pair = threadIdx.x / cuda::kWarp % 2 * kPiecesPerSingleRow + threadIdx.x % kPiecesPerSingleRow;
#pragma unroll 4
    for (int sample = threadIdx.x / 64 * 4 + threadIdx.x / 8 % 4; sample < stacks.samples;
         sample += kPackingThreads / 16) {
      const std::array<Complex<float>, 2> values{read(2 * pair, sample), read(2 * pair + 1, sample)};
      reinterpret_cast<float4&>(table[sample * strides.row + pair]) = {values[0].re, values[0].im, values[1].re,
                                                                       values[1].im};
    }
  } else {
    const int piece = threadIdx.x % kPiecesPerHalfRow;
    const int frame = piece / 4 % 8 * 4 + piece / 32 * 2;
#pragma unroll 4
    for (int row = threadIdx.x / kPiecesPerHalfRow; row < stacks.samples / kWindowSamples;
         row += kPackingThreads / kPiecesPerHalfRow) {
      alignas(uint4) std::array<half2, 4> high{};
      alignas(uint4) std::array<half2, 4> low{};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Complex<float> value = read(frame + i / 2, row * kWindowSamples + piece % 4 * 2 + i % 2);
        high[i] = __floats2half2_rn(value.re, value.im);
        low[i] = __floats2half2_rn(value.re - __low2float(high[i]), value.im - __high2float(high[i]));
      }
      table[row * strides.row + piece] = reinterpret_cast<const uint4&>(high);
      if (kMethod == StackMethod::two_halves)
        table[row * strides.row + strides.plane + piece] = reinterpret_cast<const uint4&>(low);
    }
  }
}

}  // namespace backproject

REFOCAL_KERNEL(backproject::FindPeaks);
REFOCAL_KERNEL(backproject::PackStacks<backproject::StackMethod::half>);
REFOCAL_KERNEL(backproject::PackStacks<backproject::StackMethod::two_halves>);
REFOCAL_KERNEL(backproject::PackStacks<backproject::StackMethod::gather>);

}  // namespace refocal
