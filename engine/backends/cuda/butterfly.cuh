#pragma once

// These are short forward DFTs that stay in registers. Their loops are unrolled, so every index is a constant.

#include <array>
#include <numbers>

#include "engine/core/complex.hpp"

namespace refocal::cuda {

template <int kRadix, class Real = float>
using Butterfly = std::array<Complex<Real>, kRadix>;

/// Computes exp(-2 pi i power / radix), as quarter turns and Taylor's series for the rest. The library's functions are
/// not constexpr.
template <class Real>
REFOCAL_HD constexpr Complex<Real> root_of_unity(int power, int radix) {
  const int quarters = (8 * power + radix) / (2 * radix);
  const double angle = std::numbers::pi / 2 * (4 * power - quarters * radix) / radix;
  std::array<double, 4> sums{};
  double term = 1;
  for (int n = 0; n < 20; term *= angle / ++n) sums[(n + quarters) % 4] += term;
  return {static_cast<Real>(sums[0] - sums[2]), static_cast<Real>(sums[3] - sums[1])};
}

template <int kRadix, class Real>
REFOCAL_HD constexpr Butterfly<kRadix, Real> roots_of_unity() {
  Butterfly<kRadix, Real> roots{};
  for (int power = 0; power < kRadix; ++power) roots[power] = root_of_unity<Real>(power, kRadix);
  return roots;
}

/// Multiplies by exp(-2 pi i power / kRadix), for a constant power below kRadix.
template <int kRadix, class Real>
__device__ __forceinline__ Complex<Real> times_root(Complex<Real> value, int power) {
  constexpr Butterfly<kRadix, Real> kRoots = roots_of_unity<kRadix, Real>();
  if (power == 0) return value;
  return 4 * power == kRadix ? Complex<Real>{value.im, -value.re} : value * kRoots[power];
}

/// The factor that a composite radix is split by: all of its smallest prime if it has another, and else that prime.
REFOCAL_HD constexpr int first_factor(int radix) {
  int prime = 2;
  while (radix % prime != 0) ++prime;
  int power = prime;
  while (radix / power % prime == 0) power *= prime;
  return power == radix ? prime : power;
}

/// Samples n and -n meet the same cosines and opposite sines, so their sums and differences take real factors.
template <int kRadix, class Real>
__device__ __forceinline__ Butterfly<kRadix, Real> odd_prime_dft(const Butterfly<kRadix, Real>& samples) {
  constexpr Butterfly<kRadix, Real> kRoots = roots_of_unity<kRadix, Real>();
  Butterfly<kRadix, Real> bins{samples[0]};
#pragma unroll
  for (int k = 1; 2 * k < kRadix; ++k) {
    bins[0] = bins[0] + (samples[k] + samples[kRadix - k]);
    Complex<Real> even = samples[0];
    Complex<Real> odd{};
#pragma unroll
    for (int n = 1; 2 * n < kRadix; ++n) {
      const Complex<Real> root = kRoots[n * k % kRadix];
      const Complex<Real> term = (samples[n] - samples[kRadix - n]) * root.im;
      even = even + (samples[n] + samples[kRadix - n]) * root.re;
      odd = n == 1 ? term : odd + term;
    }
    bins[k] = {even.re - odd.im, even.im + odd.re};
    bins[kRadix - k] = {even.re + odd.im, even.im - odd.re};
  }
  return bins;
}

/// Computes X[k] = sum over n of x[n] exp(-2 pi i n k / kRadix). A composite radix is split by decimation in time, or,
/// if its two factors are coprime, by Good and Thomas's mapping, which needs no twiddles.
template <int kRadix, class Real>
__device__ __forceinline__ Butterfly<kRadix, Real> short_dft(const Butterfly<kRadix, Real>& samples) {
  constexpr int kParts = first_factor(kRadix);
  constexpr int kLength = kRadix / kParts;
  if constexpr (kRadix == 2) {
    return {samples[0] + samples[1], samples[0] - samples[1]};
  } else if constexpr (kLength == 1) {
    return odd_prime_dft<kRadix>(samples);
  } else {
    constexpr bool kAreCoprime = kLength % kParts != 0;
    std::array<Butterfly<kLength, Real>, kParts> parts{};
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
#pragma unroll
      for (int n = 0; n < kLength; ++n)
        parts[part][n] = samples[(n * kParts + part * (kAreCoprime ? kLength : 1)) % kRadix];
      parts[part] = short_dft<kLength>(parts[part]);
    }
    Butterfly<kRadix, Real> bins{};
#pragma unroll
    for (int k = 0; k < kLength; ++k) {
      Butterfly<kParts, Real> across{};
#pragma unroll
      for (int part = 0; part < kParts; ++part)
        across[part] = kAreCoprime ? parts[part][k] : times_root<kRadix>(parts[part][k], part * k);
      across = short_dft<kParts>(across);
#pragma unroll
      for (int part = 0; part < kParts; ++part)
        bins[k + part * kLength] = across[kAreCoprime ? (k + part * kLength) % kParts : part];
    }
    return bins;
  }
}

/// Multiplies bin k by root^k. Each power is a product of two of about half its size, which keeps rounding low.
template <int kRadix, class Real>
__device__ __forceinline__ void twiddle(Butterfly<kRadix, Real>& bins, Complex<Real> root) {
  Butterfly<kRadix, Real> powers{};
#pragma unroll
  for (int k = 1; k < kRadix; ++k) {
    powers[k] = k == 1 ? root : powers[k / 2] * powers[k - k / 2];
    bins[k] = bins[k] * powers[k];
  }
}

}  // namespace refocal::cuda
