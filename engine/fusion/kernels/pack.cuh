#pragma once

// In a kernel without a transform, each thread takes a few consecutive samples of a line.

#include "engine/fusion/kernels/operands.cuh"

namespace refocal::fusion {

template <int kSamples>
struct Pack {
  static constexpr int kCount = kSamples;

  Index first;

  [[nodiscard]] __device__ bool has(int /*i*/) const { return true; }
  [[nodiscard]] __device__ Index position(int i) const { return first + i; }
};

/// Samples that move in the GPU's widest loads and stores.
template <class T, int kCount>
struct alignas(kCount * sizeof(T) < 16 ? kCount * sizeof(T) : 16) Vector {
  std::array<T, kCount> values;

  __device__ static bool suits(const T* data) { return reinterpret_cast<std::size_t>(data) % alignof(Vector) == 0; }
};

template <int kCount, class T>
__device__ __forceinline__ std::array<T, kCount> load(const Pack<kCount>& pack, const Contiguous<const T>& operand) {
  const T* const first = operand.data + pack.first;
  Vector<T, kCount> vector;
  if (vector.suits(first)) {
    vector = *reinterpret_cast<const Vector<T, kCount>*>(first);
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) vector.values[i] = first[i];
  }
  return vector.values;
}

template <int kCount, class T, class Values>
__device__ __forceinline__ void store(const Pack<kCount>& pack, const Contiguous<T>& operand, const Values& values) {
  T* const first = operand.data + pack.first;
  if (Vector<T, kCount>::suits(first)) {
    *reinterpret_cast<Vector<T, kCount>*>(first) = {values};
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) first[i] = values[i];
  }
}

/// Calls `compute` for the samples from `first` on, of which the line may have fewer than kCount.
template <int kCount, class Compute>
__device__ __forceinline__ void run_pack(Index first, Index length, const Compute& compute) {
  if (first + kCount <= length) return compute(Pack<kCount>{first});
#pragma unroll 1
  for (; first < length; ++first) compute(Pack<1>{first});
}

}  // namespace refocal::fusion
