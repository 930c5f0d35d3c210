#pragma once

#include "stages/focus/backproject/sum/five_taps.hpp"
#include "stages/focus/backproject/sum/stack_kernels.hpp"
#include "stages/focus/backproject/sum/stack_layout.cuh"

namespace refocal::backproject {

/// Sums one plane of 16 frames in single precision, with the methods of TensorWarp. Eight threads read a sample's cache
/// line together, so each has two frames of 8 of the warp's 32 pixels.
class GatherWarp {
 public:
  static constexpr int kFrames = kGatheredFrames;
  static constexpr int kBatch = 4;
  static constexpr int kWarpsPerMultiprocessor = 20;
  static constexpr bool kCanRun = true;
  static constexpr int kWeightExponent = 0;

  struct Notes {
    /// Each pixel's phasor, its fraction, and the bits of its first sample's number.
    float4 echoes[kBatch][cuda::kWarp];
  };

  __device__ GatherWarp(const Stacks& stacks, Index group, std::uint32_t mask, Notes& notes)
      : strides_(stacks),
        pieces_(reinterpret_cast<const float4*>(stacks.packed) + group * strides_.plane + lane() % kPiecesPerSingleRow),
        mask_(mask),
        notes_(notes) {}

  __device__ void add(int first_trace, const std::array<Echo<float>, kBatch>& echoes) {
    unsigned seen = 0;
#pragma unroll
    for (int slot = 0; slot < kBatch; ++slot) {
      const auto [counts, index, fraction, phasor] = echoes[slot];
      notes_.echoes[slot][lane()] = {phasor.re, phasor.im, fraction, __uint_as_float(counts ? index - kTaps / 2 : 0)};
      seen |= __any_sync(~0U, counts ? 1 : 0) != 0 ? 1U << slot : 0;
    }
    __syncwarp();
    for (; seen != 0; seen &= seen - 1) {
      const int slot = __ffs(static_cast<int>(seen)) - 1;
      const float4* const table = pieces_ + (first_trace + slot) * strides_.trace;
#pragma unroll
      for (int row = 0; row < 8; ++row) {
        const float4 echo = notes_.echoes[slot][4 * row + lane() / 8];
        const std::array<float, kTaps> taps = five_taps(echo.z);
        std::array<Complex<float>, 2> values{};
#pragma unroll
        for (int tap = 0; tap < kTaps; ++tap) {
          const float4 piece = __ldg(table + ((__float_as_uint(echo.w) + tap) & mask_) * strides_.row);
          add_product(values[0], Complex<float>{piece.x, piece.y}, taps[tap]);
          add_product(values[1], Complex<float>{piece.z, piece.w}, taps[tap]);
        }
        for (int i = 0; i < 2; ++i) add_product(sums_[row][i], values[i], Complex<float>{echo.x, echo.y});
      }
    }
    __syncwarp();
  }

  template <class Visit>
  __device__ void for_each_sum(const Visit& visit) const {
#pragma unroll
    for (int row = 0; row < 8; ++row) {
      const auto store = visit(4 * row + lane() / 8);
      for (int i = 0; i < 2; ++i) store(lane() % 8 * 2 + i, sums_[row][i]);
    }
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x) % cuda::kWarp; }

  StackStrides strides_;
  const float4* pieces_;
  std::uint32_t mask_;
  Notes& notes_;
  Complex<float> sums_[8][2] = {};
};

}  // namespace refocal::backproject
