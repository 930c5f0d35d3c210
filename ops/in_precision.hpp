#pragma once

// What kernels need to treat real and complex values alike, and to compute in another precision than they store.

#include "engine/core/complex.hpp"

namespace refocal {

template <class T>
using InDouble = std::conditional_t<kIsComplex<T>, Complex<double>, double>;

/// Applies a function of a real number to each part of a value.
template <class T, class Function>
REFOCAL_HD auto each_part(T value, const Function& function) {
  if constexpr (kIsComplex<T>) {
    return Complex<decltype(function(value.re))>{function(value.re), function(value.im)};
  } else {
    return function(value);
  }
}

template <class Real, class T>
REFOCAL_HD auto in_precision(T value) {
  return each_part(value, [](RealOf<T> part) { return static_cast<Real>(part); });
}

template <class T>
REFOCAL_HD T conjugate_of(T value) {
  if constexpr (kIsComplex<T>) value.im = -value.im;
  return value;
}

}  // namespace refocal
