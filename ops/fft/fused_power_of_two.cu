#include "engine/backends/cuda/kernel.cuh"
#include "engine/core/boundary.hpp"
#include "ops/fft/block_fft.cuh"
#include "ops/fft/fused_power_of_two.hpp"

namespace refocal::cuda {
namespace {

constexpr int kHeld = BlockFft::kHeld;

using Value = BlockFft::Value;

/// A transform spreads a NaN or Inf over all bins, so one bin tells.
__device__ void count_if_non_finite(const FusedRows& call, Value first_bin) {
  if (call.non_finite != nullptr && threadIdx.x == 0 && !is_finite(first_bin)) atomicAdd(call.non_finite, 1);
}

/// Moves the bins from registers to shared memory, where `bin_at` finds any of them, and gathers the outputs.
template <class BinAt>
__device__ void gather_outputs(const FusedRows& call, BlockFft fft, const BlockFft::Held& values, const BinAt& bin_at) {
  __syncthreads();
  unrolled<kHeld>([&](auto k) { BlockFft::shared()[fft.first() + k * fft.gap()] = values[k]; });
  __syncthreads();
  Value* const to = call.to + blockIdx.x * call.to_pitch;
#pragma unroll 4
  for (int k = fft.first(); k < static_cast<int>(call.outputs); k += fft.gap()) {
    const int source = call.after.sources[k];
    to[k] = (source != kNowhere ? bin_at(source) : Value{}) * call.after.gains[k];
  }
}

/// A thread's samples of one column, in an array (outer, length, inner).
class ColumnShare {
 public:
  __device__ ColumnShare(const BlockFft& fft, Index inner, unsigned blocks_across)
      : fft_(fft),
        inner_(inner),
        outer_(blockIdx.x / blocks_across),
        column_(Index{blockIdx.x % blocks_across} * fft.lines() + fft.line()) {}

  [[nodiscard]] __device__ Index column() const { return column_; }

  /// Calls `visit` with the register's number and the array's element, for each of the samples that lies inside the
  /// array.
  template <class Element, class Visit>
  __device__ void for_each(Element* array, Index length, const Visit& visit) const {
    const int left = column_ < inner_ ? static_cast<int>(length) - fft_.first() : 0;
    const Index step = fft_.gap() * inner_;
    Element* element = array + (outer_ * length + fft_.first()) * inner_ + column_;
    unrolled<kHeld>([&](auto n) {
      if (n * fft_.gap() < left) visit(n, *element);
      element += step;
    });
  }

 private:
  BlockFft fft_;
  Index inner_;
  Index outer_;
  Index column_;
};

__device__ __forceinline__ void filter_share(const FilteredColumns& call, BlockFft fft, unsigned blocks_across) {
  const ColumnShare share(fft, call.inner, blocks_across);
  BlockFft::Held values{};
  share.for_each(call.from, call.size, [&](auto n, const Value& sample) { values[n] = sample; });
  // As a loop, the two transforms share their code and spill no registers.
#pragma unroll 1
  for (bool is_back = false;; is_back = true) {
    fft.forward(values);
    if (is_back) break;
    if (fft.first() == 0 && !is_finite(values[0])) atomicAdd(call.non_finite, 1);
    const Value* const gains = call.gains + std::min(share.column(), call.inner - 1) * call.size + fft.first();
    unrolled<kHeld>([&](auto k) { values[k] = values[k] * gains[k * fft.gap()]; });
    conjugate(values);
  }
  conjugate(values);
  share.for_each(call.to, call.size, [&](auto n, Value& sample) { sample = values[n]; });
}

}  // namespace

template <int kBits, bool kFilters>
REFOCAL_ON_GPU void TransformRows<kBits, kFilters>::operator()() const {
  const BlockFft fft(kBits, 0);
  const int* const sources = call.before.sources + fft.first();
  const Value* const gains = call.before.gains + fft.first();
  BlockFft::Held values{};
  unsigned gathered = 0;
  const auto gather = [&](const auto* from) {
    unrolled<kHeld>([&](auto n) {
      const int source = sources[n * fft.gap()];
      if (source == kNowhere) return;
      values[n] = promote<Value>(from[source]);
      gathered |= 1U << n;
    });
  };
  const Index start = blockIdx.x * call.from_pitch;
  call.is_real ? gather(static_cast<const float*>(call.from) + start)
               : gather(static_cast<const Value*>(call.from) + start);
  unrolled<kHeld>([&](auto n) {
    if ((gathered >> n & 1U) != 0) values[n] = values[n] * gains[n * fft.gap()];
  });
  // As a loop, a filter's two transforms share their code and spill no registers.
#pragma unroll 1
  for (bool is_last = !kFilters;; is_last = true) {
    fft.forward(values);
    if (is_last) break;
    unrolled<kHeld>([&](auto k) { values[k] = values[k] * call.filter[fft.first() + k * fft.gap()]; });
  }
  count_if_non_finite(call, values[0]);
  // The inverse transform's bin k is the forward one's -k.
  const auto mirrored = [&](int k) { return call.inverse ? -k & (fft.size() - 1) : k; };
  if (call.after.sources != nullptr)
    return gather_outputs(call, fft, values, [&](int k) { return BlockFft::shared()[mirrored(k)]; });
  Value* const to = call.to + blockIdx.x * call.to_pitch;
  unrolled<kHeld>([&](auto k) { to[mirrored(fft.first() + k * fft.gap())] = values[k]; });
}

/// A line has N samples. With Z the transform of z[n] = x[2n] + i x[2n + 1],
///   X[k] = (Z[k] + conj(Z[-k])) / 2 - i exp(-2 pi i k / N) (Z[k] - conj(Z[-k])) / 2
template <int kBits>
REFOCAL_ON_GPU void TransformRealRows<kBits>::operator()() const {
  const BlockFft fft(kBits, 0);
  const float* const from = static_cast<const float*>(call.from) + blockIdx.x * call.from_pitch;
  const auto* const sources = reinterpret_cast<const int2*>(call.before.sources) + fft.first();
  const auto* const gains = reinterpret_cast<const float4*>(call.before.gains) + fft.first();
  const auto sample = [&](int source) { return source != kNowhere ? from[source] : 0; };
  BlockFft::Held values;
  unrolled<kHeld>([&](auto n) {
    const int2 pair = sources[n * fft.gap()];
    const float4 gain = (pair.x & pair.y) != kNowhere ? gains[n * fft.gap()] : float4{};
    values[n] = {sample(pair.x) * gain.x, sample(pair.y) * gain.z};
    if (n == kHeld / 2 - 1) __syncwarp();  // All these loads at once would not fit in the registers.
  });
  fft.forward(values);
  count_if_non_finite(call, values[0]);
  gather_outputs(call, fft, values, [&](int k) {
    const Value bin = BlockFft::shared()[k & (fft.size() - 1)];
    const Value twin = BlockFft::shared()[-k & (fft.size() - 1)];
    const Value even{bin.re + twin.re, bin.im - twin.im};
    const Value odd{bin.im + twin.im, twin.re - bin.re};
    return (even +
            odd * quick_rotation(static_cast<float>(k < fft.size() ? -k : 2 * fft.size() - k) / (2 * fft.size()))) *
           0.5F;
  });
}

template <int kBits, int kLineBits>
REFOCAL_ON_GPU void TransformColumns<kBits, kLineBits>::operator()() const {
  const BlockFft fft(kBits, kLineBits);
  const ColumnShare share(fft, call.inner, blocks_across);
  BlockFft::Held values{};
  share.for_each(call.from, call.inputs, [&](auto n, const Value& sample) { values[n] = sample; });
  if (call.inverse) conjugate(values);
  fft.forward(values);
  if (call.inverse) conjugate(values);
  share.for_each(call.to, call.outputs, [&](auto k, Value& bin) { bin = values[k]; });
}

template <int kBits>
REFOCAL_ON_GPU void FilterColumns<kBits>::operator()() const {
  filter_share(call, {kBits, best_line_bits(kBits)}, blocks_across);
}

REFOCAL_ON_GPU void FilterNarrowColumns::operator()() const {
  const int bits = __ffs(static_cast<int>(call.size)) - 1;
  filter_share(call, {bits, kBlockBits - bits}, blocks_across);
}

#define REFOCAL_ROW_TRANSFORMS(bits)          \
  REFOCAL_KERNEL(TransformRows<bits, false>); \
  REFOCAL_KERNEL(TransformRows<bits, true>);  \
  REFOCAL_KERNEL(TransformRealRows<bits>)

REFOCAL_ROW_TRANSFORMS(9);
REFOCAL_ROW_TRANSFORMS(10);
REFOCAL_ROW_TRANSFORMS(11);
REFOCAL_ROW_TRANSFORMS(12);
REFOCAL_ROW_TRANSFORMS(13);
REFOCAL_ROW_TRANSFORMS(14);
REFOCAL_KERNEL(TransformColumns<8>);
REFOCAL_KERNEL(TransformColumns<9>);
REFOCAL_KERNEL(TransformColumns<10>);
REFOCAL_KERNEL(TransformColumns<11>);
REFOCAL_KERNEL(TransformColumns<12>);
REFOCAL_KERNEL(TransformColumns<10, 4>);
REFOCAL_KERNEL(FilterColumns<8>);
REFOCAL_KERNEL(FilterColumns<9>);
REFOCAL_KERNEL(FilterColumns<10>);
REFOCAL_KERNEL(FilterColumns<11>);
REFOCAL_KERNEL(FilterColumns<12>);
REFOCAL_KERNEL(FilterNarrowColumns);

}  // namespace refocal::cuda
