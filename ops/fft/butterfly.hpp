#pragma once

// These are short forward DFTs that stay in registers.

#include <array>
#include <numbers>

#include "engine/core/complex.hpp"

namespace refocal {

template <int kRadix>
using Butterfly = std::array<Complex<float>, kRadix>;

/// Computes exp(-2 pi i kPower / kRadix) by Taylor's series, as the library's functions are not constexpr.
template <int kPower, int kRadix>
REFOCAL_HD constexpr Complex<float> root_of_unity() {
  const double angle = -2 * std::numbers::pi * (kPower % kRadix) / kRadix;
  std::array<double, 4> sums{};
  double term = 1;
  for (int n = 0; n < 60; term *= angle / ++n) sums[n % 4] += term;
  return {static_cast<float>(sums[0] - sums[2]), static_cast<float>(sums[1] - sums[3])};
}

template <int kPower, int kRadix>
REFOCAL_HD Complex<float> times_root(Complex<float> value) {
  if constexpr (kPower % kRadix == 0) {
    return value;
  } else if constexpr (4 * kPower == kRadix) {
    return {value.im, -value.re};
  } else {
    constexpr Complex<float> kRoot = root_of_unity<kPower, kRadix>();
    return value * kRoot;
  }
}

/// Calls `visit` with 0 to kCount - 1, each as a type.
template <int kCount, class Visit>
REFOCAL_HD void unrolled(const Visit& visit) {
  if constexpr (kCount > 0) {
    unrolled<kCount - 1>(visit);
    visit(std::integral_constant<int, kCount - 1>{});
  }
}

/// Computes X[k] = sum over n of x[n] exp(-2 pi i n k / kRadix), by decimation in time while the radix is even.
template <int kRadix>
REFOCAL_HD Butterfly<kRadix> short_dft(const Butterfly<kRadix>& samples) {
  Butterfly<kRadix> bins{};
  if constexpr (kRadix % 2 == 0) {
    constexpr int kHalf = kRadix / 2;
    Butterfly<kHalf> even{};
    Butterfly<kHalf> odd{};
    unrolled<kHalf>([&](auto n) {
      even[n] = samples[2 * n];
      odd[n] = samples[2 * n + 1];
    });
    even = short_dft<kHalf>(even);
    odd = short_dft<kHalf>(odd);
    unrolled<kHalf>([&](auto k) {
      const Complex<float> twiddled = times_root<decltype(k)::value, kRadix>(odd[k]);
      bins[k] = even[k] + twiddled;
      bins[k + kHalf] = even[k] - twiddled;
    });
  } else {
    unrolled<kRadix>([&](auto k) {
      bins[k] = samples[0];
      unrolled<kRadix - 1>([&](auto n) {
        bins[k] = bins[k] + times_root<decltype(k)::value*(decltype(n)::value + 1), kRadix>(samples[n + 1]);
      });
    });
  }
  return bins;
}

/// Multiplies bin k by root^k. Each power is a product of two of about half its size, which keeps rounding low.
template <int kRadix>
REFOCAL_HD void twiddle(Butterfly<kRadix>& bins, Complex<float> root) {
  Butterfly<kRadix> powers{};
  unrolled<kRadix - 1>([&](auto before) {
    constexpr int kPower = decltype(before)::value + 1;
    powers[kPower] = kPower == 1 ? root : powers[kPower / 2] * powers[kPower - kPower / 2];
    bins[kPower] = bins[kPower] * powers[kPower];
  });
}

}  // namespace refocal
