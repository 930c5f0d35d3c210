#pragma once

// One thread's share of a direct convolution on a GPU, from samples and taps in shared memory.

#include "engine/core/complex.hpp"
#include "stages/convolve/shared_rows.hpp"

namespace refocal::cuda {

/// Consecutive values in registers.
template <class T, int kCount, int kColumns>
struct Run {
  static constexpr int kPacks = (kCount + Pack<T>::kSize - 1) / Pack<T>::kSize;
  Pack<T> packs[kPacks];

  __device__ explicit Run(const T* aligned) {
#pragma unroll
    for (int i = 0; i < kPacks; ++i)
      packs[i] = *reinterpret_cast<const Pack<T>*>(aligned + spaced<T, kColumns>(i * Pack<T>::kSize));
  }

  __device__ T operator[](int i) const { return packs[i / Pack<T>::kSize].values[i % Pack<T>::kSize]; }
};

template <class In, class Tap>
struct RegisterSums {
  using Out = Product<In, Tap>;
  static constexpr int kRows = kSumRows;
  static constexpr int kColumns = kSumColumns<Out>;

  Out values[kRows][kColumns];

  /// Adds a block of taps, in the first `rows` rows.
  __device__ void add(const In* shared_tile, const Tap* taps, Pitches pitches, int tap_rows, int tap_columns,
                      int rows) {
    for (int k = 0; k < tap_columns; k += kColumns)
      add_up_to<1, kColumns>(tap_columns - k, shared_tile + spaced<In, kColumns>(k), taps + k, pitches, tap_rows, rows);
  }

  __device__ void store(Out* aligned, int pitch) const {
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
#pragma unroll
      for (int first = 0; first < kColumns; first += Pack<Out>::kSize) {
        Pack<Out> pack{};
#pragma unroll
        for (int i = 0; i < Pack<Out>::kSize; ++i) pack.values[i] = values[row][first + i];
        *reinterpret_cast<Pack<Out>*>(aligned + row * pitch + first) = pack;
      }
    }
  }

 private:
  /// Picks the segment of `count` taps, or the longest.
  template <int kFewest, int kMax>
  __device__ void add_up_to(int count, const In* shared_tile, const Tap* taps, Pitches pitches, int tap_rows,
                            int rows) {
    constexpr int kMiddle = (kFewest + kMax) / 2;
    if constexpr (kFewest == kMax) {
      add_segment<kMax>(shared_tile, taps, pitches, tap_rows, rows);
    } else if (count <= kMiddle) {
      add_up_to<kFewest, kMiddle>(count, shared_tile, taps, pitches, tap_rows, rows);
    } else {
      add_up_to<kMiddle + 1, kMax>(count, shared_tile, taps, pitches, tap_rows, rows);
    }
  }

  /// Adds `tap_rows` rows of kTaps taps. Each row of samples is loaded once.
  template <int kTaps>
  __device__ void add_segment(const In* shared_tile, const Tap* taps, Pitches pitches, int tap_rows, int rows) {
#pragma unroll 1
    for (int line = 0; line < rows + tap_rows - 1; ++line, shared_tile += pitches.samples, taps += pitches.taps) {
      const Run<In, kColumns + kTaps - 1, kColumns> samples(shared_tile);
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        if (static_cast<unsigned>(line - row) < tap_rows && row < rows)
          add_row<kTaps>(values[row], samples, taps - row * pitches.taps);
      }
    }
  }

  template <int kTaps, class Samples>
  __device__ static void add_row(Out (&sums)[kColumns], const Samples& samples, const Tap* taps) {
    const Run<Tap, kTaps, kColumns> weights(taps);
#pragma unroll
    for (int k = 0; k < kTaps; ++k) {
#pragma unroll
      for (int i = 0; i < kColumns; ++i) add_product(sums[i], samples[i + k], weights[k]);
    }
  }
};

}  // namespace refocal::cuda
