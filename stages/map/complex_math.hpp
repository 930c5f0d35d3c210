#pragma once

// These functions give principal values, as MATLAB does. std::complex is not available in kernels.

#include <cmath>

#include "engine/core/complex.hpp"

namespace refocal::map {

template <class Real>
REFOCAL_HD Real magnitude(Complex<Real> z) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(float)) {
    // Most squares need none of hypot's scaling. A step of Newton's method then rounds the root as sqrt does.
    if (const float square = fmaf(z.re, z.re, z.im * z.im); square > 1e-24F && square < 1e36F) {
      float reciprocal = 0;
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(square));
      const float root = square * reciprocal;
      return fmaf(fmaf(-root, root, square), reciprocal / 2, root);
    }
  }
#endif
  return std::hypot(z.re, z.im);
}

/// Adding 0 turns -0 into 0: a negative real lies above the branch cut, however its imaginary part came about.
template <class Real>
REFOCAL_HD Real phase(Complex<Real> z) {
  return std::atan2(z.im + 0, z.re + 0);
}

/// Divides by Smith's method, which does not overflow in |b|².
template <class Real>
REFOCAL_HD Complex<Real> quotient(Complex<Real> a, Complex<Real> b) {
  if (b.im == 0) return {a.re / b.re, a.im == 0 ? a.im : a.im / b.re};
  if (std::abs(b.re) < std::abs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const Real ratio = b.im / b.re;
  const Real divisor = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor};
}

template <class Real>
REFOCAL_HD Complex<Real> root(Complex<Real> z) {
  const Real larger = std::sqrt(magnitude(z) / 2 + std::abs(z.re) / 2);
  const Real smaller = z.im == 0 ? 0 : std::abs(z.im) / (2 * larger);
  const Real sign = z.im < 0 ? -1 : 1;
  return z.re < 0 ? Complex<Real>{smaller, sign * larger} : Complex<Real>{larger, sign * smaller};
}

template <class Real>
REFOCAL_HD Complex<Real> exponential(Complex<Real> z) {
  const Real size = std::exp(z.re);
  if (z.im == 0 || size == 0) return {size, 0};
  return {size * std::cos(z.im), size * std::sin(z.im)};
}

template <class Real>
REFOCAL_HD Complex<Real> logarithm(Complex<Real> z) {
  return {std::log(magnitude(z)), phase(z)};
}

template <class Real>
REFOCAL_HD Complex<Real> sine(Complex<Real> z) {
  return {std::sin(z.re) * std::cosh(z.im), std::cos(z.re) * std::sinh(z.im)};
}

template <class Real>
REFOCAL_HD Complex<Real> cosine(Complex<Real> z) {
  return {std::cos(z.re) * std::cosh(z.im), -std::sin(z.re) * std::sinh(z.im)};
}

/// Kahan's form has no difference of large terms. Past 20 the result is ±1 even in double, and sinh² would overflow.
template <class Real>
REFOCAL_HD Complex<Real> hyperbolic_tangent(Complex<Real> z) {
  if (std::abs(z.re) > 20) return {std::tanh(z.re), 0};
  const Real tan = std::tan(z.im);
  const Real sinh = std::sinh(z.re);
  const Real divisor = 1 / (1 + tan * tan) + sinh * sinh;
  return {sinh * std::cosh(z.re) / divisor, tan / (1 + tan * tan) / divisor};
}

/// tan z = -i tanh iz.
template <class Real>
REFOCAL_HD Complex<Real> tangent(Complex<Real> z) {
  const Complex<Real> turned = hyperbolic_tangent(Complex<Real>{-z.im, z.re});
  return {turned.im, -turned.re};
}

template <class Real>
REFOCAL_HD Complex<Real> direction(Complex<Real> z) {
  const Real size = magnitude(z);
  return size == 0 ? z : Complex<Real>{z.re / size, z.im / size};
}

/// Whole powers are multiplied out, so that 1i^2 is exactly -1.
template <class Real>
REFOCAL_HD Complex<Real> raised(Complex<Real> base, Complex<Real> exponent) {
  constexpr Real kMaxFactors = 1024;
  if (exponent.im != 0 || exponent.re != std::floor(exponent.re) || std::abs(exponent.re) > kMaxFactors) {
    const Complex<Real> log = logarithm(base);
    return exponential(exponent.im == 0 ? Complex<Real>{exponent.re * log.re, exponent.re * log.im} : exponent * log);
  }
  Complex<Real> product{1, 0};
  for (int left = static_cast<int>(std::abs(exponent.re)); left > 0; left /= 2, base = base * base) {
    if (left % 2 == 1) product = product * base;
  }
  return exponent.re < 0 ? quotient({1, 0}, product) : product;
}

template <class Real>
REFOCAL_HD bool has_nan(Complex<Real> z) {
  return std::isnan(z.re) || std::isnan(z.im);
}

/// min and max order complex numbers by magnitude, and then by phase.
template <class Real>
REFOCAL_HD bool precedes(Complex<Real> a, Complex<Real> b) {
  return magnitude(a) == magnitude(b) ? phase(a) < phase(b) : magnitude(a) < magnitude(b);
}

}  // namespace refocal::map
