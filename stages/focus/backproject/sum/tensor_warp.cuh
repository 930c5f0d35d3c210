#pragma once

// A trace adds to 8 pixels of 8 frames the product of two real matrices, which a tensor core takes in one step:
//   (re or im of a pixel) x (re or im of a sample)   times   (re or im of a sample) x (frame)
// The first holds each pixel's four complex weights and zeros, and the second a window of 8 samples. A warp has 32
// pixels, and takes as many windows as their echoes cover. Sums are in single precision.

#include <cuda_fp16.h>

#include "engine/backends/cuda/api.hpp"
#include "stages/focus/backproject/sum/four_taps.hpp"
#include "stages/focus/backproject/sum/stack_layout.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
#define REFOCAL_HAS_TENSOR_CORES 1
#else
#define REFOCAL_HAS_TENSOR_CORES 0
#endif

namespace refocal::backproject {

/// Sums kPlanes planes, which are different stacks, or with kAreParts the high and low parts of one.
template <int kPlanes, bool kAreParts>
class TensorWarp {
  static constexpr int kStacks = kAreParts ? 1 : kPlanes;

 public:
  static constexpr int kFrames = kStacks * kStackFrames;
  static constexpr int kBatch = 8;
  static constexpr int kWarpsPerMultiprocessor = kPlanes == 1 ? 16 : 8;
  static constexpr bool kCanRun = REFOCAL_HAS_TENSOR_CORES;
  /// Weights are scaled by this power of two, so that those of a faint gain keep their bits.
  static constexpr int kWeightExponent = 10;

  /// The samples of one trace that the warp's pixels read.
  struct Span {
    int trace;
    int begin;
    int end;
    int slot;
  };

  /// What the warp has noted of a batch of traces.
  struct Notes {
    /// Each pixel's four weights, as (re, -im).
    uint4 weights[kBatch][cuda::kWarp];
    /// The sample of each pixel's first weight. A thread reads those of its four pixels at once.
    int4 firsts[kBatch][8];
    int4 spans[kBatch + 1];
  };

  __device__ TensorWarp(const Stacks& stacks, Index group, std::uint32_t mask, Notes& notes)
      : pieces_(plane_of(stacks, group * kPlanes)),
        table_pitch_(static_cast<unsigned>(pieces_per_table(stacks))),
        plane_pitch_(stacks.traces * pieces_per_table(stacks)),
        mask_(mask),
        notes_(notes) {}

  /// Notes the echo of this thread's pixel in one trace of the batch.
  __device__ void note(int trace, const Echo<float>& echo) {
    const int first = static_cast<int>(echo.index) - 1;
    const int begin = least(echo.counts ? first : INT_MAX);
    const int last = -least(echo.counts ? -first : INT_MAX);
    const std::array<float, 4> taps = four_taps(echo.fraction);
    const Complex<float> phasor = echo.phasor * (1 << kWeightExponent);
    const auto weight = [&](int tap) {
      return bits_of(__floats2half2_rn(taps[tap] * phasor.re, -taps[tap] * phasor.im));
    };
    notes_.weights[noted_][lane()] = {weight(0), weight(1), weight(2), weight(3)};
    reinterpret_cast<int*>(notes_.firsts[noted_])[lane() % 8 * 4 + lane() / 8] = first;
    if (lane() == 0) notes_.spans[noted_] = {trace, begin, last + 4, noted_};
    noted_ += begin != INT_MAX ? 1 : 0;
  }

  /// Adds the traces that have been noted. Each window is loaded while the one before it is multiplied.
  __device__ void add_noted() {
    if (noted_ == 0) return;
    __syncwarp();
    Span present = span(0);
    Window windows[2];
    load(present, windows[0]);
    const auto step = [&](const Window& loaded, Window& spare) {
      Span next = present;
      next.begin += kWindowSamples;
      const bool is_last = next.begin >= next.end && next.slot + 1 == noted_;
      if (next.begin >= next.end) next = span(next.slot + 1);
      if (!is_last) load(next, spare);
      multiply(present, loaded);
      present = next;
      return !is_last;
    };
    while (step(windows[0], windows[1]) && step(windows[1], windows[0])) {
    }
    noted_ = 0;
    __syncwarp();
    if constexpr (kAreParts) flush();
  }

  /// Calls visit(lane of the pixel, frame, sum) for each of this thread's sums. All threads call it equally often.
  template <class Visit>
  __device__ void for_each_sum(const Visit& visit) const {
    const auto& sums = kAreParts ? totals_ : sums_;
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      const auto store = visit(8 * row + lane() / 4);
#pragma unroll
      for (int column = 0; column < 4 * kStacks; ++column) {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          store(column / 4 * kStackFrames + (lane() % 4 * 2 + i) * 4 + column % 4,
                {sums[row][column][i], sums[row][column][2 + i]});
        }
      }
    }
  }

 private:
  /// A thread holds two samples, four apart, of four frames in each plane.
  struct Window {
    uint4 pieces[kPlanes][2];
  };

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % cuda::kWarp; }

  __device__ static unsigned bits_of(half2 pair) { return reinterpret_cast<const unsigned&>(pair); }

  __device__ static int least(int value) {
#if REFOCAL_HAS_TENSOR_CORES
    value = __reduce_min_sync(~0U, value);
#endif
    return value;
  }

  [[nodiscard]] __device__ Span span(int slot) const {
    const int4 noted = notes_.spans[slot];
    return {noted.x, noted.y, noted.z, slot};
  }

  /// A thread takes the samples whose numbers leave its own remainder when divided by 4. Each pixel has one weight for
  /// those.
  __device__ static int own_sample_from(int sample) { return sample + ((lane() - sample) & 3); }

  __device__ void load(const Span& span, Window& window) const {
    const uint4* const table = pieces_ + std::uint64_t{static_cast<unsigned>(span.trace)} * table_pitch_;
    const int sample = own_sample_from(span.begin);
#pragma unroll
    for (int plane = 0; plane < kPlanes; ++plane) {
#pragma unroll
      for (int i = 0; i < 2; ++i)
        window.pieces[plane][i] =
            __ldg(table + plane * plane_pitch_ + half_piece((sample + 4 * i) & mask_, lane() / 4));
    }
  }

  __device__ void multiply(const Span& span, const Window& window) {
    const int4 firsts = notes_.firsts[span.slot][lane() / 4];
    const auto* const weights = reinterpret_cast<const unsigned*>(&notes_.weights[span.slot][lane() / 4]);
    const int sample = own_sample_from(span.begin);
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      const int tap = sample - reinterpret_cast<const int*>(&firsts)[row];
      const unsigned for_real = weights[row * 8 * 4 + (tap & 3)];
      const unsigned for_imaginary = __byte_perm(for_real, 0, 0x1032) ^ 0x8000U;
      const bool is_early = static_cast<unsigned>(tap) < 4;
      const bool is_late = static_cast<unsigned>(tap + 4) < 4;
      const uint4 matrix{is_early ? for_real : 0, is_early ? for_imaginary : 0, is_late ? for_real : 0,
                         is_late ? for_imaginary : 0};
#pragma unroll
      for (int column = 0; column < 4 * kPlanes; ++column) {
        const auto part = [&](int i) {
          return reinterpret_cast<const unsigned*>(&window.pieces[column / 4][i])[column % 4];
        };
        multiply_add(sums_[row][column % (4 * kStacks)], matrix, part(0), part(1));
      }
    }
  }

  __device__ static void multiply_add(float (&sums)[4], uint4 matrix, unsigned early, unsigned late) {
#if REFOCAL_HAS_TENSOR_CORES
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(matrix.x), "r"(matrix.y), "r"(matrix.z), "r"(matrix.w), "r"(early), "r"(late));
#endif
  }

  /// Tensor cores round towards 0, which over thousands of traces would lose what the low parts gain.
  __device__ void flush() {
#pragma unroll
    for (int i = 0; i < 4 * 4 * 4; ++i) {
      float& sum = sums_[i / 16][i / 4 % 4][i % 4];
      totals_[i / 16][i / 4 % 4][i % 4] += sum;
      sum = 0;
    }
  }

  const uint4* pieces_;
  unsigned table_pitch_;
  Index plane_pitch_;
  std::uint32_t mask_;
  Notes& notes_;
  int noted_ = 0;
  /// For 4 rows of 8 pixels, and columns of 8 frames: the real and then the imaginary parts of two frames.
  float sums_[4][4 * kStacks][4] = {};
  float totals_[4][4 * kStacks][4] = {};
};

}  // namespace refocal::backproject
