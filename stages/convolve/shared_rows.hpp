#pragma once

// How a GPU lays out rows of samples and taps in shared memory.

#include "engine/core/index.hpp"

namespace refocal::cuda {

/// What one instruction loads.
template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T values[kSize];
};

/// A column's place in a row of shared memory. A gap after each thread's columns keeps threads out of each other's
/// banks.
template <class T, int kColumns>
REFOCAL_HD constexpr int spaced(unsigned column) {
  return static_cast<int>(column + column / kColumns * Pack<T>::kSize);
}

/// From row to row in shared memory.
struct Pitches {
  int samples;
  int taps;
};

/// The rows and columns of the sums that a thread keeps in registers.
inline constexpr int kSumRows = 4;
template <class Out>
inline constexpr int kSumColumns = 64 / sizeof(Out);

}  // namespace refocal::cuda
