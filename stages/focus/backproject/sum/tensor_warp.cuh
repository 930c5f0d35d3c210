#pragma once

// A trace adds to 8 pixels of 8 frames the product of two real matrices, which a tensor core takes in one step:
//   (re or im of a pixel) x (re or im of a sample)   times   (re or im of a sample) x (frame)
// The first holds each pixel's five complex weights and zeros, and the second a window of four pairs of samples. A warp
// has 32 pixels. It lists the pairs that they read in a batch of traces, and takes those four at a time, so a window
// may run from one trace into the next. Sums are in single precision.

#include <cuda_fp16.h>

#include "stages/focus/backproject/sum/five_taps.hpp"
#include "stages/focus/backproject/sum/stack_kernels.hpp"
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
  static constexpr int kBatch = 4;
  static constexpr int kWarpsPerMultiprocessor = kPlanes == 1 ? 16 : 8;
  static constexpr bool kCanRun = REFOCAL_HAS_TENSOR_CORES;
  /// Weights are scaled by this power of two, so that those of a faint gain keep their bits.
  static constexpr int kWeightExponent = 10;

  /// One trace's part of the list of pairs.
  struct alignas(16) Span {
    /// Where the trace lies in the packed tables, and in the batch.
    unsigned offset;
    int slot;
    /// A pair's number in the trace, less its number in the list. The second is the same in bytes of `weights`.
    int shift;
    unsigned shift_bytes;
  };

  /// What the warp has noted of a batch of traces. Samples go in pairs, since a thread of a product holds two.
  struct Notes {
    /// Each pixel's part of the first matrix, for three pairs of samples. The gap avoids bank conflicts.
    uint4 weights[3][kBatch * cuda::kWarp + 2];
    /// What a pixel reads for the other pairs. It must follow the weights.
    uint4 zeros;
    /// For each pixel, the byte in `weights` that pair 0 would have. A thread reads those of its four pixels at once.
    uint4 origins[kBatch][8];
    Span spans[kBatch + 1];
  };

  __device__ TensorWarp(const Stacks& stacks, Index group, std::uint32_t mask, Notes& notes)
      : strides_(stacks),
        pieces_(reinterpret_cast<const uint4*>(stacks.packed) + group * kPlanes * kPiecesPerHalfRow + lane() / 4 * 4),
        row_mask_(mask / kWindowSamples),
        notes_(notes) {
    if (lane() == 0) notes_.zeros = {};
  }

  /// Adds a batch of traces, given the echoes of this thread's pixel. Each window is loaded while the one before it is
  /// multiplied.
  __device__ void add(int first_trace, const std::array<Echo<float>, kBatch>& echoes) {
    const std::array<int, kBatch> ends = note_spans(first_trace, echoes);
    const int count = ends.back();
    if (count == 0) return;
    __syncwarp();
    Window windows[2];
    load(0, ends, windows[0]);
#pragma unroll
    for (int slot = 0; slot < kBatch; ++slot) note_weights(slot, echoes[slot]);
    __syncwarp();
    // With an exit between the two products, the compiler would put a load off until after that.
    int done = 0;
#pragma unroll 1
    for (; done + kWindowPairs < count; done += 2 * kWindowPairs) {
      load(done + kWindowPairs, ends, windows[1]);
      multiply(windows[0]);
      load(done + 2 * kWindowPairs, ends, windows[0]);
      multiply(windows[1]);
    }
    if (done < count) multiply(windows[0]);
    __syncwarp();
    if constexpr (kAreParts) {
      if (++batches_ % kBatchesPerFlush == 0) flush();
    }
  }

  /// Calls visit(lane of the pixel, frame, sum) for each of this thread's sums. All threads call it equally often.
  template <class Visit>
  __device__ void for_each_sum(const Visit& visit) const {
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      const auto store = visit(8 * row + lane() / 4);
#pragma unroll
      for (int column = 0; column < 4 * kStacks; ++column) {
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          store(column / 4 * kStackFrames + (lane() % 4 * 2 + i) * 4 + column % 4,
                {total(row, column, i), total(row, column, 2 + i)});
        }
      }
    }
  }

 private:
  static constexpr int kWindowPairs = kWindowSamples / 2;
  static constexpr unsigned kBatchesPerFlush = 2;
  static constexpr unsigned kPairBytes = sizeof Notes::weights[0];

  /// A thread holds a pair of samples of four frames in each plane.
  struct Window {
    uint4 pieces[2 * kPlanes];
    /// The pair's trace in the batch, and its number in bytes of `weights`.
    int slot;
    unsigned bytes;
  };

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % cuda::kWarp; }

  __device__ static unsigned bits_of(const half2& pair) { return reinterpret_cast<const unsigned&>(pair); }

  __device__ static int least(int value) {
#if REFOCAL_HAS_TENSOR_CORES
    value = __reduce_min_sync(~0U, value);
#endif
    return value;
  }

  __device__ static int first_tap(const Echo<float>& echo) { return static_cast<int>(echo.index) - kTaps / 2; }

  /// Lists the pairs that any pixel reads, and returns where each trace's part of the list ends.
  __device__ std::array<int, kBatch> note_spans(int first_trace, const std::array<Echo<float>, kBatch>& echoes) {
    std::array<int, kBatch> ends{};
    int count = 0;
#pragma unroll
    for (int slot = 0; slot < kBatch; ++slot) {
      const int pair = first_tap(echoes[slot]) >> 1;
      const int begin = least(echoes[slot].counts ? pair : INT_MAX);
      const int end = 3 - least(echoes[slot].counts ? -pair : INT_MAX);
      const int shift = begin - count;
      if (lane() == 0) notes_.spans[slot] = {(first_trace + slot) * strides_.trace, slot, shift, shift * kPairBytes};
      ends[slot] = count += begin != INT_MAX ? end - begin : 0;
    }
    // Past the list's end come the first table's first pairs, for which no pixel has a weight.
    if (lane() == 0) notes_.spans[kBatch] = {0, 0, -count, (1U << 31) - count * kPairBytes};
    return ends;
  }

  /// A weight w acts on a sample (re, im) as (Re w, -Im w) for the real part, and as (Im w, Re w) for the imaginary.
  __device__ void note_weights(int slot, const Echo<float>& echo) {
    const std::array<float, kTaps> taps = five_taps(echo.fraction);
    const bool is_odd = (first_tap(echo) & 1) != 0;
    const auto tap = [&](int i) { return is_odd ? (i > 0 ? taps[i - 1] : 0) : (i < kTaps ? taps[i] : 0); };
    const Complex<float> phasor = echo.phasor * (1 << kWeightExponent);
    const half2 for_real = __floats2half2_rn(phasor.re, -phasor.im);
    const half2 for_imaginary = __floats2half2_rn(phasor.im, phasor.re);
    const int place = slot * cuda::kWarp + lane();
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const half2 pair = __floats2half2_rn(tap(2 * i), tap(2 * i + 1));
      const half2 early = __low2half2(pair);
      const half2 late = __high2half2(pair);
      notes_.weights[i][place] = {bits_of(early * for_real), bits_of(early * for_imaginary), bits_of(late * for_real),
                                  bits_of(late * for_imaginary)};
    }
    reinterpret_cast<unsigned*>(notes_.origins[slot])[lane() % 8 * 4 + lane() / 8] =
        place * unsigned{sizeof(uint4)} - (first_tap(echo) >> 1) * kPairBytes;
  }

  /// Loads the four pairs of the list from `first` on, each in one of four neighbouring threads.
  __device__ void load(int first, const std::array<int, kBatch>& ends, Window& window) const {
    const int item = first + lane() % 4;
    const Span* noted = notes_.spans;
#pragma unroll
    for (const int end : ends) noted += item >= end ? 1 : 0;
    const Span span = *noted;
    const auto pair = static_cast<unsigned>(item + span.shift);
    const uint4* const piece =
        pieces_ + (span.offset + (pair / kWindowPairs & row_mask_) * strides_.row + pair % kWindowPairs);
#pragma unroll
    for (int i = 0; i < 2 * kPlanes; ++i) window.pieces[i] = __ldg(piece + i * cuda::kWarp);
    window.slot = span.slot;
    window.bytes = item * kPairBytes + span.shift_bytes;
  }

  __device__ void multiply(const Window& window) {
    const uint4 origins = notes_.origins[window.slot][lane() / 4];
#pragma unroll
    for (int row = 0; row < 4; ++row) {
      // A pair before the pixel's first wraps round to a large number, and so finds the zeros too.
      const unsigned byte = min(reinterpret_cast<const unsigned*>(&origins)[row] + window.bytes, 3 * kPairBytes);
      const uint4 matrix = *reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(&notes_) + byte);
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

  [[nodiscard]] __device__ float total(int row, int column, int i) const {
    return kAreParts ? totals_[row][column][i] + sums_[row][column][i] : sums_[row][column][i];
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
  unsigned batches_ = 0;
  /// For 4 rows of 8 pixels, and columns of 8 frames: the real and then the imaginary parts of two frames.
  float sums_[4][4 * kStacks][4] = {};
  float totals_[4][4 * kStacks][4] = {};
};

}  // namespace refocal::backproject
