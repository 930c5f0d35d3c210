#pragma once

// The cells of a block that lies densely in shared memory. There is one for each thread.

#include "ops/fft/block_fft.cuh"
#include "stages/convolve/cell_bound.hpp"
#include "stages/convolve/register_sums.cuh"
#include "stages/convolve/rounding.hpp"
#include "stages/convolve/samples.hpp"

namespace refocal::cuda {

/// This thread's cell, as kCellSide runs of kCellSide samples.
class OwnCell {
 public:
  /// The sizes of its samples, with NaN and Inf taken as zero.
  struct Sizes {
    float peak = 0;
    float sum = 0;
    float squares = 0;

    __device__ void add(float size) {
      peak = fmaxf(peak, size);
      sum += size;
      squares += size * size;
    }
  };

  __device__ explicit OwnCell(const BlockFft& fft) {
    if (fft.lines() == 1) return;
    pitch_ = fft.lines();
    const unsigned column = threadIdx.x * kCellSide & (pitch_ - 1);
    first_ = (threadIdx.x * kCellSide - column) * kCellSide + column;
  }

  /// The place in the block of the cell's sample n.
  [[nodiscard]] __device__ unsigned place(unsigned n) const { return first_ + n / kCellSide * pitch_ + n % kCellSide; }

  template <class In>
  [[nodiscard]] __device__ Sizes measure(const In* block) const {
    constexpr int kSize = Pack<In>::kSize;
    // Neighbouring threads take their packs in different orders, which keeps them out of each other's banks.
    const unsigned shuffle =
        threadIdx.x / 2 % kCellSide * kCellSide + (threadIdx.x ^ threadIdx.x / 4) * kSize % kCellSide;
    Sizes sizes;
    unrolled<kCellSamples / kSize>([&](auto pack) {
      const Pack<In> samples = *reinterpret_cast<const Pack<In>*>(block + place(pack * kSize ^ shuffle));
      unrolled<kSize>([&](auto i) { sizes.add(size_of(samples.values[i])); });
    });
    if (is_finite(sizes.sum)) return sizes;
    sizes = {};
#pragma unroll 1
    for (unsigned n = 0; n < kCellSamples; ++n) sizes.add(size_of(finite_parts(block[place(n)])));
    return sizes;
  }

 private:
  unsigned first_ = threadIdx.x * kCellSamples;
  unsigned pitch_ = kCellSide;
};

}  // namespace refocal::cuda
