#pragma once

#include <cmath>
#include <type_traits>

#include "engine/core/index.hpp"

namespace refocal {

/// A complex number for kernels, with the layout of std::complex. Its product has no special cases for NaN, which would
/// keep loops from vectorising.
template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  REFOCAL_HD friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  REFOCAL_HD friend Complex operator*(Complex a, Real b) { return {a.re * b, a.im * b}; }
  REFOCAL_HD friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  REFOCAL_HD friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
};

template <class T>
struct ElementTraits {
  using Real = T;
};

template <class T>
struct ElementTraits<Complex<T>> {
  using Real = T;
};

template <class T>
using RealOf = typename ElementTraits<T>::Real;

template <class T>
inline constexpr bool kIsComplex = !std::is_same_v<T, RealOf<T>>;

/// The type of a * b, for two types of one precision.
template <class A, class B>
using Product = std::conditional_t<kIsComplex<A>, A, B>;

/// Keeps a value as it is, or makes a real one complex.
template <class To, class From>
REFOCAL_HD To promote(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else {
    return To{value, 0};
  }
}

/// sum += a * b, in the fewest fused multiply-adds that the types allow.
template <class A, class B>
REFOCAL_HD void add_product(Product<A, B>& sum, A a, B b) {
  if constexpr (kIsComplex<A> && kIsComplex<B>) {
    sum.re = sum.re + a.re * b.re - a.im * b.im;
    sum.im = sum.im + a.re * b.im + a.im * b.re;
  } else if constexpr (kIsComplex<A>) {
    sum.re += a.re * b;
    sum.im += a.im * b;
  } else if constexpr (kIsComplex<B>) {
    add_product(sum, b, a);
  } else {
    sum += a * b;
  }
}

/// Computes |value| in double, where the square of a float cannot overflow.
template <class T>
REFOCAL_HD double magnitude_of(T value) {
  if constexpr (std::is_same_v<T, Complex<float>>) {
    return std::sqrt(double{value.re} * value.re + double{value.im} * value.im);
  } else if constexpr (kIsComplex<T>) {
    return std::hypot(value.re, value.im);
  } else {
    return std::abs(value);
  }
}

/// Computes |value| in its own precision. A GPU does so without double, in which most are slow.
template <class T>
REFOCAL_HD RealOf<T> amplitude_of(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (kIsComplex<T>) {
    return std::hypot(value.re, value.im);
  } else {
    return std::abs(value);
  }
#else
  return static_cast<RealOf<T>>(magnitude_of(value));
#endif
}

template <class T>
REFOCAL_HD bool is_finite(T value) {
  if constexpr (kIsComplex<T>) {
    return std::isfinite(value.re) && std::isfinite(value.im);
  } else {
    return std::isfinite(value);
  }
}

}  // namespace refocal
