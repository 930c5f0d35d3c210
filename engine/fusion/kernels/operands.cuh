#pragma once

// A generated kernel sees its domain as lines. These are the ways in which an array can lie along a line, and in which
// a thread can take samples from it. A thread loads all of its samples before it computes, so that the loads overlap.

#include <array>

#include "engine/core/complex.hpp"

namespace refocal::fusion {

/// One of a kernel's arguments.
union Word {
  Index index;
  void* address;
  float single;
  double number;
};

/// The formulas' view of the numbers among the arguments.
template <class Real>
struct Numbers {
  const Word* words;

  __device__ Real operator[](int i) const {
    if constexpr (sizeof(Real) == sizeof(float)) {
      return words[i].single;
    } else {
      return words[i].number;
    }
  }
};

template <class T>
struct Contiguous {
  T* data;

  __device__ T& operator[](Index position) const { return data[position]; }
};

template <class T>
struct Strided {
  T* data;
  Index stride;

  __device__ T& operator[](Index position) const { return data[position * stride]; }
};

/// This is the same all along the line.
template <class T>
struct Uniform {
  T value;

  __device__ T operator[](Index /*position*/) const { return value; }
};

template <class T>
Uniform(T) -> Uniform<T>;

/// This is the index along the line's own axis.
struct Position {
  Index first;

  __device__ Index operator[](Index position) const { return first + position; }
};

template <class T, class Places>
__device__ __forceinline__ std::array<T, Places::kCount> room_for(const Places& /*places*/) {
  return {};
}

/// Loads the samples that `places` has. The others are never read.
template <class Places, class Operand>
__device__ __forceinline__ auto load(const Places& places, const Operand& operand) {
  auto values = room_for<decltype(Uniform{operand[0]}.value)>(places);
#pragma unroll
  for (int i = 0; i < Places::kCount; ++i) {
    if (places.has(i)) values[i] = operand[places.position(i)];
  }
  return values;
}

template <class Places, class Operand, class Values>
__device__ __forceinline__ void store(const Places& places, const Operand& operand, const Values& values) {
#pragma unroll
  for (int i = 0; i < Places::kCount; ++i) {
    if (places.has(i)) operand[places.position(i)] = values[i];
  }
}

/// Adds a thread's counts to the device's.
template <std::size_t kCounters>
__device__ __forceinline__ void report(const std::array<unsigned, kCounters>& counts, void* totals) {
#pragma unroll
  for (int i = 0; i < kCounters; ++i) {
    if (counts[i] > 0) atomicAdd(static_cast<unsigned long long*>(totals) + i, counts[i]);
  }
}

/// Gives this block its place in the domain, or -1 if it has none. The domain is periods of `period` blocks, which read
/// the same broadcast operands. Those stay in the cache because a band of blocks, along x, goes through all periods,
/// along y, before the next band starts.
__device__ __forceinline__ Index block_in_domain(unsigned period) {
  const unsigned in_period = blockIdx.z * gridDim.x + blockIdx.x;
  return in_period < period ? Index{blockIdx.y} * period + in_period : -1;
}

}  // namespace refocal::fusion
