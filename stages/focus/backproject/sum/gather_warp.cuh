#pragma once

#include "engine/backends/cuda/api.hpp"
#include "stages/focus/backproject/sum/five_taps.hpp"
#include "stages/focus/backproject/sum/stack_layout.cuh"

namespace refocal::backproject {

/// Sums one plane of 16 frames in single precision, with the methods of TensorWarp. Eight threads read a sample's cache
/// line together, so each has two frames of 8 of the warp's 32 pixels.
class GatherWarp {
 public:
  static constexpr int kFrames = kStackFrames / 2;
  static constexpr int kBatch = 4;
  static constexpr int kWarpsPerMultiprocessor = 20;
  static constexpr bool kCanRun = true;
  static constexpr int kWeightExponent = 0;

  struct Notes {
    /// Each pixel's phasor, its fraction, and the bits of its first sample's number.
    float4 echoes[kBatch][cuda::kWarp];
    int traces[kBatch];
  };

  __device__ GatherWarp(const Stacks& stacks, Index group, std::uint32_t mask, Notes& notes)
      : strides_(stacks),
        pieces_(reinterpret_cast<const float4*>(stacks.packed) + group * strides_.plane + lane() % kPiecesPerSingleRow),
        mask_(mask),
        notes_(notes) {}

  __device__ void note(int trace, const Echo<float>& echo) {
    notes_.echoes[noted_][lane()] = {echo.phasor.re, echo.phasor.im, echo.fraction,
                                     __uint_as_float(echo.counts ? echo.index - kTaps / 2 : 0)};
    if (lane() == 0) notes_.traces[noted_] = trace;
    noted_ += __any_sync(~0U, echo.counts);
  }

  __device__ void add_noted() {
    __syncwarp();
    for (int slot = 0; slot < noted_; ++slot) {
      const float4* const table = pieces_ + notes_.traces[slot] * strides_.trace;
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
    noted_ = 0;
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
  int noted_ = 0;
  Complex<float> sums_[8][2] = {};
};

}  // namespace refocal::backproject
