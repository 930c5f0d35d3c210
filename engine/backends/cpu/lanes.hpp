#pragma once

// Part of line_fft.cpp, which compiles it for one size of vector.

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "engine/backends/cpu/prefetch.hpp"
#include "engine/core/index.hpp"

namespace refocal::cpu::REFOCAL_FFT_NAMESPACE {

/// A vector with the same sample of several lines, one in each lane.
template <class Real>
struct alignas(REFOCAL_VECTOR_BYTES) Lanes {
  using Vector [[gnu::vector_size(REFOCAL_VECTOR_BYTES)]] = Real;

  Vector vector;

  static constexpr std::size_t size() { return REFOCAL_VECTOR_BYTES / sizeof(Real); }

  Real& operator[](std::size_t lane) { return reinterpret_cast<Real*>(this)[lane]; }
  Real operator[](std::size_t lane) const { return vector[lane]; }
  Lanes operator-() const { return {-vector}; }
  Lanes operator+(const Lanes& other) const { return {vector + other.vector}; }
  Lanes operator-(const Lanes& other) const { return {vector - other.vector}; }
  Lanes operator*(const Lanes& other) const { return {vector * other.vector}; }
  Lanes operator+(Real term) const { return {vector + term}; }
  Lanes operator*(Real factor) const { return {vector * factor}; }
  void operator+=(const Lanes& other) { vector += other.vector; }
  void operator-=(const Lanes& other) { vector -= other.vector; }
};

template <class Real>
Lanes<Real> operator*(Real factor, const Lanes<Real>& lanes) {
  return lanes * factor;
}

/// Takes two vectors' worth of complex numbers apart into a vector of real parts and one of imaginary parts.
template <class Real, int... kLane>
[[gnu::always_inline]] inline void split_pairs(const Real* pairs, Lanes<Real>* parts,
                                               std::integer_sequence<int, kLane...>) {
  typename Lanes<Real>::Vector low;
  typename Lanes<Real>::Vector high;
  std::memcpy(&low, pairs, sizeof low);
  std::memcpy(&high, pairs + sizeof...(kLane), sizeof high);
  parts[0].vector = __builtin_shufflevector(low, high, 2 * kLane...);
  parts[1].vector = __builtin_shufflevector(low, high, (2 * kLane + 1)...);
}

template <class Real, int... kLane>
[[gnu::always_inline]] inline void join_pairs(const Lanes<Real>* parts, Real* pairs,
                                              std::integer_sequence<int, kLane...>) {
  constexpr int kLanes = sizeof...(kLane);
  const auto low = __builtin_shufflevector(parts[0].vector, parts[1].vector, (kLane / 2 + kLane % 2 * kLanes)...);
  const auto high =
      __builtin_shufflevector(parts[0].vector, parts[1].vector, ((kLanes + kLane) / 2 + kLane % 2 * kLanes)...);
  std::memcpy(pairs, &low, sizeof low);
  std::memcpy(pairs + kLanes, &high, sizeof high);
}

template <class Real, int... kLane>
Lanes<Real> reversed(const Lanes<Real>& lanes, std::integer_sequence<int, kLane...>) {
  return {__builtin_shufflevector(lanes.vector, lanes.vector, (sizeof...(kLane) - 1 - kLane)...)};
}

template <class Real>
inline constexpr auto kEachLane = std::make_integer_sequence<int, Lanes<Real>::size()>();

/// A group of lines in an array of real numbers or of pairs, and the copies between them and the lanes of vectors.
/// Vector 2k holds the real parts of sample k, and vector 2k + 1 its imaginary parts.
template <class Real>
class LaneGroup {
 public:
  static constexpr Index kLanes = Lanes<Real>::size();

  LaneGroup() = default;

  /// Lines of `reals` numbers each, along the middle axis of (outer, size, inner).
  LaneGroup(Index first, Index count, Index inner, Index reals)
      : LaneGroup(first, count, inner, reals, reals * inner, 2, 2 * inner) {}

  /// For each of those lines, its row in an array of shape (inner, size).
  static LaneGroup rows_by_column(Index first, Index count, Index inner, Index reals) {
    return {first, count, inner, reals, 0, reals, 2};
  }

  /// Where a sample of a line lies, counted in real numbers.
  [[nodiscard]] Index offset(Index lane, Index sample) const { return starts_[lane] + sample * stride_; }

  /// Lanes that have no line repeat the last one.
  void load(const Real* array, Lanes<Real>* vectors) const {
    if (stride_ == 2) return load_rows(array, vectors);
    load_columns(array, vectors, 0, reals_ / 2);
  }

  void store(const Lanes<Real>* vectors, Real* array) const {
    if (stride_ == 2) return store_rows(vectors, array);
    store_columns(vectors, array, 0, reals_ / 2);
  }

  void load_columns(const Real* array, Lanes<Real>* vectors, Index begin, Index end) const {
    if (are_adjacent()) {
      const Index stride = stride_;
      const Real* row = array + offset(0, begin);
      for (Index sample = begin; sample < end; ++sample, row += stride) {
        prefetch_ahead(array, sample);
        split_pairs(row, vectors + 2 * sample, kEachLane<Real>);
      }
      return;
    }
    // A vector cannot be read quickly while its parts are still being stored, so this takes two sweeps.
    for (Index sample = begin; sample < end; ++sample) {
      prefetch_ahead(array, sample);
      Real* const pairs = &vectors[2 * sample][0];
      for (Index lane = 0; lane < kLanes; ++lane) std::memcpy(pairs + 2 * lane, array + offset(lane, sample), kPair);
    }
    for (Index sample = begin; sample < end; ++sample)
      split_pairs(&vectors[2 * sample][0], vectors + 2 * sample, kEachLane<Real>);
  }

  void store_columns(const Lanes<Real>* vectors, Real* array, Index begin, Index end) const {
    const bool adjacent = are_adjacent();
    for (Index sample = begin; sample < end; ++sample) {
      prefetch_ahead(array, sample);
      if (adjacent) {
        join_pairs(vectors + 2 * sample, array + offset(0, sample), kEachLane<Real>);
        continue;
      }
      std::array<Real, 2 * kLanes> pairs{};
      join_pairs(vectors + 2 * sample, pairs.data(), kEachLane<Real>);
      for (Index lane = 0; lane < count_; ++lane) std::memcpy(array + offset(lane, sample), &pairs[2 * lane], kPair);
    }
  }

  void prefetch_ahead(const Real* array, Index sample) const {
    constexpr Index kSamplesAhead = 16;
    if (sample + kSamplesAhead >= reals_ / 2) return;
    prefetch(array + offset(0, sample + kSamplesAhead));
    prefetch(array + offset(kLanes - 1, sample + kSamplesAhead));
  }

 private:
  using Vector = typename Lanes<Real>::Vector;
  using Square = std::array<Lanes<Real>, kLanes>;

  static constexpr std::size_t kPair = 2 * sizeof(Real);

  LaneGroup(Index first, Index count, Index inner, Index reals, Index outer_pitch, Index inner_pitch, Index stride)
      : count_(count), reals_(reals), stride_(stride) {
    Index outer = first / inner;
    Index column = first % inner;
    for (Index lane = 0; lane < kLanes; ++lane) {
      starts_[lane] = outer * outer_pitch + column * inner_pitch;
      if (lane + 1 < count && ++column == inner) column = 0, ++outer;
    }
  }

  [[nodiscard]] bool are_adjacent() const {
    return count_ == kLanes && starts_.back() - starts_.front() == 2 * (kLanes - 1);
  }

  /// Swaps the blocks off the diagonal, and then does the same within each block.
  template <int kBlock = kLanes / 2, int... kLane>
  [[gnu::always_inline]] static void transpose(Square& square, std::integer_sequence<int, kLane...> lanes) {
#pragma GCC unroll 16
    for (int row = 0; row < kLanes; ++row) {
      if ((row & kBlock) != 0) continue;
      const Vector upper = square[row].vector;
      const Vector lower = square[row + kBlock].vector;
      square[row].vector =
          __builtin_shufflevector(upper, lower, ((kLane & kBlock) == 0 ? kLane : kLanes + kLane - kBlock)...);
      square[row + kBlock].vector =
          __builtin_shufflevector(upper, lower, ((kLane & kBlock) == 0 ? kLane + kBlock : kLanes + kLane)...);
    }
    if constexpr (kBlock > 1) transpose<kBlock / 2>(square, lanes);
  }

  /// Rows go square by square, and the last square overlaps the one before it.
  void load_rows(const Real* array, Lanes<Real>* vectors) const {
    if (reals_ < kLanes) {
      for (Index real = 0; real < reals_; ++real) {
        for (Index lane = 0; lane < kLanes; ++lane) vectors[real][lane] = array[starts_[lane] + real];
      }
      return;
    }
    for (Index done = 0; done < reals_; done += kLanes) {
      const Index left = std::min(done, reals_ - kLanes);
      Square square;  // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma GCC unroll 16
      for (Index lane = 0; lane < kLanes; ++lane)
        std::memcpy(&square[lane].vector, array + starts_[lane] + left, sizeof(Vector));
      transpose(square, kEachLane<Real>);
#pragma GCC unroll 16
      for (Index real = 0; real < kLanes; ++real) vectors[left + real].vector = square[real].vector;
    }
  }

  void store_rows(const Lanes<Real>* vectors, Real* array) const {
    if (reals_ < kLanes) {
      for (Index lane = 0; lane < count_; ++lane) {
        for (Index real = 0; real < reals_; ++real) array[starts_[lane] + real] = vectors[real][lane];
      }
      return;
    }
    for (Index done = 0; done < reals_; done += kLanes) {
      const Index left = std::min(done, reals_ - kLanes);
      Square square;  // NOLINT(cppcoreguidelines-pro-type-member-init)
#pragma GCC unroll 16
      for (Index real = 0; real < kLanes; ++real) square[real].vector = vectors[left + real].vector;
      transpose(square, kEachLane<Real>);
#pragma GCC unroll 16
      for (Index lane = 0; lane < kLanes; ++lane) {
        if (lane < count_) std::memcpy(array + starts_[lane] + left, &square[lane].vector, sizeof(Vector));
      }
    }
  }

  Index count_ = 0;
  Index reals_ = 0;
  Index stride_ = 0;
  std::array<Index, kLanes> starts_{};
};

}  // namespace refocal::cpu::REFOCAL_FFT_NAMESPACE
