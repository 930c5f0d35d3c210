#pragma once

// A trace adds to 8 pixels of 8 frames the product of two real matrices, which a tensor core takes in one step:
//   (re or im of a pixel) x (re or im of a sample)   times   (re or im of a sample) x (frame)
// The first holds each pixel's five complex weights and zeros, and the second a window of 8 samples. A warp has 32
// pixels, and takes as many windows as their echoes cover. Sums are in single precision.

#include <cuda_fp16.h>

#include "engine/backends/cuda/api.hpp"
#include "stages/focus/backproject/sum/five_taps.hpp"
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

  /// What the warp has noted of a batch of traces. Samples go in pairs, since a thread of a product holds two.
  struct Notes {
    /// Each pixel's weights as (re, -im), for three pairs of samples. The gap avoids bank conflicts.
    uint2 weights[3][kBatch * cuda::kWarp + 4];
    /// What a pixel reads for the other pairs. It must follow the weights.
    uint2 zeros;
    /// For each pixel, the byte in `weights` that pair 0 would have. A thread reads those of its four pixels at once.
    uint4 origins[kBatch][8];
    /// Each trace's offset in the packed tables, and the pairs that the warp's pixels read there.
    int4 spans[kBatch + 1];
  };

  __device__ TensorWarp(const Stacks& stacks, Index group, std::uint32_t mask, Notes& notes)
      : strides_(stacks),
        pieces_(reinterpret_cast<const uint4*>(stacks.packed) + group * kPlanes * kPiecesPerHalfRow + lane()),
        row_mask_(mask / kWindowSamples),
        notes_(notes) {
    if (lane() == 0) notes_.zeros = {};
  }

  /// Notes the echo of this thread's pixel in one trace of the batch.
  __device__ void note(int trace, const Echo<float>& echo) {
    const int first = static_cast<int>(echo.index) - kTaps / 2;
    const int pair = first >> 1;
    const int begin = least(echo.counts ? pair : INT_MAX);
    const int last = -least(echo.counts ? -pair : INT_MAX);
    const std::array<float, kTaps> taps = five_taps(echo.fraction);
    const Complex<float> phasor = echo.phasor * (1 << kWeightExponent);
    std::array<unsigned, kTaps + 2> padded{};
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) padded[tap + 1] = bits_of(__floats2half2_rn(taps[tap] * phasor.re, -taps[tap] * phasor.im));
    const int place = noted_ * cuda::kWarp + lane();
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      notes_.weights[i][place] = (first & 1) != 0 ? uint2{padded[2 * i], padded[2 * i + 1]} : uint2{padded[2 * i + 1], padded[2 * i + 2]};
    }
    reinterpret_cast<unsigned*>(notes_.origins[noted_])[lane() % 8 * 4 + lane() / 8] = place * sizeof(uint2) - pair * kPairBytes;
    if (lane() == 0) notes_.spans[noted_] = {static_cast<int>(trace * strides_.trace), begin, last + 3, noted_};
    noted_ += begin != INT_MAX ? 1 : 0;
  }

  /// Adds the traces that have been noted. Each window is loaded while the one before it is multiplied.
  __device__ void add_noted() {
    if (noted_ == 0) return;
    // The last window is followed by a load that is not used, so that the loop has no branch round its loads.
    if (lane() == 0) notes_.spans[noted_] = {notes_.spans[noted_ - 1].x, notes_.spans[noted_ - 1].y, 0, noted_};
    __syncwarp();
    int4 span = notes_.spans[0];
    Window windows[2];
    load(span, windows[0]);
    const auto step = [&](const Window& loaded, Window& spare) {
      const int4 present = span;
      span.y += kWindowSamples / 2;
      if (span.y >= span.z) span = notes_.spans[span.w + 1];
      load(span, spare);
      multiply(present, loaded);
      return span.w != noted_;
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
  static constexpr unsigned kPairBytes = sizeof Notes::weights[0];

  /// A thread holds a pair of samples of four frames in each plane.
  struct Window {
    uint4 pieces[2 * kPlanes];
  };

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % cuda::kWarp; }

  __device__ static unsigned bits_of(half2 pair) { return reinterpret_cast<const unsigned&>(pair); }

  __device__ static int least(int value) {
#if REFOCAL_HAS_TENSOR_CORES
    value = __reduce_min_sync(~0U, value);
#endif
    return value;
  }

  /// A thread takes the pairs whose numbers leave its own remainder when divided by 4.
  __device__ static int own_pair_from(int pair) { return pair + ((lane() - pair) & 3); }

  __device__ void load(int4 span, Window& window) const {
    const unsigned row = static_cast<unsigned>(own_pair_from(span.y) >> 2) & row_mask_;
    const uint4* const first = pieces_ + (span.x + row * strides_.row);
#pragma unroll
    for (int i = 0; i < 2 * kPlanes; ++i) window.pieces[i] = __ldg(first + i * cuda::kWarp);
  }

  __device__ void multiply(int4 span, const Window& window) {
    const uint4 origins = notes_.origins[span.w][lane() / 4];
    const unsigned offset = own_pair_from(span.y) * kPairBytes;
    const auto turned = [](unsigned weight) { return __byte_perm(weight, 0, 0x1032) ^ 0x8000U; };
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      // A pair before the pixel's first wraps round to a large number, and so finds the zeros too.
      const unsigned byte = min(reinterpret_cast<const unsigned*>(&origins)[row] + offset, 3 * kPairBytes);
      const uint2 weights = *reinterpret_cast<const uint2*>(reinterpret_cast<const char*>(&notes_) + byte);
      const uint4 matrix{weights.x, turned(weights.x), weights.y, turned(weights.y)};
#pragma unroll
      for (int i = 0; i < 2 * kPlanes; ++i) {
        const uint4& piece = window.pieces[i];
        multiply_add(sums_[row][2 * i % (4 * kStacks)], matrix, piece.x, piece.y);
        multiply_add(sums_[row][(2 * i + 1) % (4 * kStacks)], matrix, piece.z, piece.w);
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

  StackStrides strides_;
  const uint4* pieces_;
  std::uint32_t row_mask_;
  Notes& notes_;
  int noted_ = 0;
  /// For 4 rows of 8 pixels, and columns of 8 frames: the real and then the imaginary parts of two frames.
  float sums_[4][4 * kStacks][4] = {};
  float totals_[4][4 * kStacks][4] = {};
};

}  // namespace refocal::backproject
