#pragma once

// Computes X[k] = sum over n of x[n] exp(-2 pi i n k / N) for a power of two N, by Stockham's method in a block's
// registers. A thread holds the same 16 positions of its line before and after, so a gain and a second transform can
// follow at once.

#include "engine/backends/cuda/butterfly.cuh"
#include "ops/fft/block_fft_shape.hpp"
#include "ops/fft/unrolled.cuh"
#include "ops/rotation.hpp"

namespace refocal::cuda {

/// Neighbouring threads belong to neighbouring lines. A constant shape makes faster code.
class BlockFft : public BlockFftShape {
 public:
  using Held = Butterfly<kHeld>;

  __device__ constexpr BlockFft(int size_bits, int line_bits) : BlockFftShape(size_bits, line_bits) {}
  __device__ constexpr explicit BlockFft(const BlockFftShape& shape) : BlockFftShape(shape) {}

  /// This thread holds samples first(), first() + gap() and so on of this line.
  [[nodiscard]] __device__ int line() const { return static_cast<int>(threadIdx.x) & (lines() - 1); }
  [[nodiscard]] __device__ int first() const { return static_cast<int>(threadIdx.x) >> line_bits_; }

  /// Transforms every line. All of the block's threads must call it, and it synchronises them before it writes to
  /// shared memory.
  __device__ void forward(Held& values) const {
    values = short_dft<kHeld>(values);
    exchange(values, 0);
#pragma unroll
    for (int done = kPerThreadBits; done < kMaxBits; done += kPerThreadBits) {
      if (done + kPerThreadBits > size_bits_ || done + kPerThreadBits > kMaxBits) break;
      twiddle<kHeld>(values, root(first() & ((1 << done) - 1), done + kPerThreadBits));
      values = short_dft<kHeld>(values);
      if (done + kPerThreadBits == size_bits_) return;
      exchange(values, done);
    }
    const Value twiddle_root = root(first(), size_bits_);
    switch (size_bits_ % kPerThreadBits) {
      case 1: return finish<2>(values, twiddle_root);
      case 2: return finish<4>(values, twiddle_root);
      default: return finish<8>(values, twiddle_root);
    }
  }

  /// Transposes the block's samples, and returns the transform along the new lines. Both sides must be at least 16.
  [[nodiscard]] __device__ BlockFft transpose(Held& values) const {
    const BlockFft across(line_bits_, size_bits_);
    const int pitch = lines() + 1;
    exchange_through_shared(values, first() * pitch + line(), gap() * pitch, across.line() * pitch + across.first(),
                            across.gap());
    return across;
  }

  __device__ static Value* shared() {
    extern __shared__ Value block_fft_memory[];
    return block_fft_memory;
  }

 private:
  /// Returns exp(-2 pi i power / 2^bits).
  __device__ static Value root(int power, int bits) {
    constexpr int kMantissaBits = 23;
    return short_rotation(static_cast<float>(-power) * __int_as_float(__float_as_int(1) - (bits << kMantissaBits)));
  }

  __device__ static void exchange_through_shared(Held& values, int to, int to_gap, int from, int from_gap) {
    __syncthreads();
    unrolled<kHeld>([&](auto n) { shared()[to + n * to_gap] = values[n]; });
    __syncthreads();
    unrolled<kHeld>([&](auto n) { values[n] = shared()[from + n * from_gap]; });
  }

  /// A sample's offset in shared memory. With few lines, a gap after every 16 samples avoids bank conflicts.
  [[nodiscard]] __device__ int place(int sample) const {
    return (sample + (line_bits_ < kPerThreadBits ? sample >> kPerThreadBits : 0)) << line_bits_;
  }

  /// Reorders the samples for the next pass, after a radix-16 pass has joined transforms of 2^done samples.
  __device__ void exchange(Held& values, int done) const {
    const int bin = first() & ((1 << done) - 1);
    exchange_through_shared(values, place(((first() - bin) << kPerThreadBits) + bin) + line(), place(1 << done),
                            place(first()) + line(), place(gap()));
  }

  /// Runs a last pass of a radix below 16, in which each thread has several butterflies.
  template <int kRadix>
  __device__ static void finish(Held& values, Value twiddle_root) {
    constexpr int kButterflies = kHeld / kRadix;
    unrolled<kButterflies>([&](auto butterfly) {
      Butterfly<kRadix> few;
      unrolled<kRadix>([&](auto n) { few[n] = values[butterfly + n * kButterflies]; });
      twiddle<kRadix>(few, times_root<kHeld>(twiddle_root, butterfly));
      few = short_dft<kRadix>(few);
      unrolled<kRadix>([&](auto k) { values[butterfly + k * kButterflies] = few[k]; });
    });
  }
};

/// An inverse transform is a forward one between conjugates.
__device__ inline void conjugate(BlockFft::Held& values) {
  unrolled<BlockFft::kHeld>([&](auto n) { values[n].im = -values[n].im; });
}

}  // namespace refocal::cuda
