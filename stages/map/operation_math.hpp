#pragma once

// What each operation of an expression computes, for the interpreter and for generated kernels alike.

#include <cstdint>
#include <type_traits>

#include "stages/map/complex_math.hpp"

namespace refocal::map {

enum class Op : std::uint8_t {
  constant,
  load,
  index,
  // These take one argument.
  negate,
  logical_not,
  square,
  abs,
  real,
  imag,
  conj,
  angle,
  sqrt,
  exp,
  log,
  log10,
  sin,
  cos,
  tan,
  tanh,
  floor,
  ceil,
  round,
  sign,
  isnan,
  // These take two arguments.
  add,
  subtract,
  multiply,
  divide,
  power,
  min,
  max,
  mod,
  atan2,
  complex,
  less,
  less_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  // This takes three.
  where,
};

/// Adds as a step of its own. A compiler would else merge it with a product, and a .* b - a .* b would not be 0.
template <class Real>
REFOCAL_HD Real rounded_sum(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(float)) return __fadd_rn(a, b);
  return __dadd_rn(a, b);
#else
  return a + b;
#endif
}

/// MATLAB's mod has the sign of b, and is a for b = 0. A fraction such as 0.1 is itself rounded, so a quotient that is
/// whole but for that rounding leaves nothing.
template <class Real>
REFOCAL_HD Real modulus(Real a, Real b) {
  constexpr auto kEpsilon = static_cast<Real>(sizeof(Real) == sizeof(float) ? 0x1p-23 : 0x1p-52);
  if (b == 0) return a;
  const Real times = std::abs(a / b);
  if (b != std::floor(b) && std::abs(times - std::rint(times)) < kEpsilon * times) return 0;
  const Real rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// Computes log or log10 of a real number, or of a complex number's magnitude. A GPU's own logarithm takes a fifth of
/// the instructions, and is within 2 units in the last place except near 1.
template <Op kOp, class T>
REFOCAL_HD RealOf<T> real_logarithm(T a) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(RealOf<T>) == sizeof(float)) {
    const Complex<float> z = promote<Complex<float>>(a);
    float binary = 0;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(binary) : "f"(kIsComplex<T> ? fmaf(z.re, z.re, z.im * z.im) : z.re));
    // The upper bound leaves out subnormal numbers, and squares that overflow.
    if (fabsf(binary) > 1 && fabsf(binary) < 100)
      return binary * ((kOp == Op::log ? 0.693147181F : 0.301029996F) / (kIsComplex<T> ? 2 : 1));
  }
#endif
  if constexpr (kIsComplex<T>) {
    return kOp == Op::log ? std::log(magnitude(a)) : std::log10(magnitude(a));
  } else {
    return kOp == Op::log ? std::log(a) : std::log10(a);
  }
}

/// Counts in `not_real` a NaN that stands for a complex number. An operation of one argument ignores `b`.
template <Op kOp, class Real, class Counter>
REFOCAL_HD auto real_result(Real a, [[maybe_unused]] Real b, [[maybe_unused]] Counter& not_real) {
  if constexpr (kOp == Op::sqrt || kOp == Op::log || kOp == Op::log10) not_real += a < 0 ? 1 : 0;
  if constexpr (kOp == Op::power) not_real += a < 0 && b > std::floor(b) ? 1 : 0;
  // clang-format off
  if constexpr (kOp == Op::negate) return -a;
  else if constexpr (kOp == Op::logical_not) return static_cast<Real>(a == 0);
  else if constexpr (kOp == Op::square) return a * a;
  else if constexpr (kOp == Op::abs) return std::abs(a);
  else if constexpr (kOp == Op::imag) return Real{0};
  else if constexpr (kOp == Op::angle) return phase(Complex<Real>{a, 0});
  else if constexpr (kOp == Op::sqrt) return std::sqrt(a);
  else if constexpr (kOp == Op::exp) return std::exp(a);
  else if constexpr (kOp == Op::log || kOp == Op::log10) return real_logarithm<kOp>(a);
  else if constexpr (kOp == Op::sin) return std::sin(a);
  else if constexpr (kOp == Op::cos) return std::cos(a);
  else if constexpr (kOp == Op::tan) return std::tan(a);
  else if constexpr (kOp == Op::tanh) return std::tanh(a);
  else if constexpr (kOp == Op::floor) return std::floor(a);
  else if constexpr (kOp == Op::ceil) return std::ceil(a);
  else if constexpr (kOp == Op::round) return std::round(a);
  else if constexpr (kOp == Op::sign) return std::isnan(a) ? a : static_cast<Real>(a > 0) - static_cast<Real>(a < 0);
  else if constexpr (kOp == Op::isnan) return static_cast<Real>(std::isnan(a));
  else if constexpr (kOp == Op::add) return rounded_sum(a, b);
  else if constexpr (kOp == Op::subtract) return rounded_sum(a, -b);
  else if constexpr (kOp == Op::multiply) return a * b;
  else if constexpr (kOp == Op::divide) return a / b;
  else if constexpr (kOp == Op::power) return std::pow(a, b);
  else if constexpr (kOp == Op::min) return b < a || std::isnan(a) ? b : a;
  else if constexpr (kOp == Op::max) return b > a || std::isnan(a) ? b : a;
  else if constexpr (kOp == Op::mod) return modulus(a, b);
  else if constexpr (kOp == Op::atan2) return std::atan2(a, b);
  else if constexpr (kOp == Op::complex) return Complex<Real>{a, b};
  else if constexpr (kOp == Op::less) return static_cast<Real>(a < b);
  else if constexpr (kOp == Op::less_equal) return static_cast<Real>(a <= b);
  else if constexpr (kOp == Op::equal) return static_cast<Real>(a == b);
  else if constexpr (kOp == Op::not_equal) return static_cast<Real>(a != b);
  else if constexpr (kOp == Op::logical_and) return static_cast<Real>(a != 0 && b != 0);
  else if constexpr (kOp == Op::logical_or) return static_cast<Real>(a != 0 || b != 0);
  else return a;  // The parser leaves no other operation on real arguments.
  // clang-format on
}

template <Op kOp, class Real>
REFOCAL_HD auto complex_result(Complex<Real> a, [[maybe_unused]] Complex<Real> b) {
  using Z = Complex<Real>;
  [[maybe_unused]] constexpr auto kToBase10 = static_cast<Real>(0.4342944819032518277);
  // clang-format off
  if constexpr (kOp == Op::negate) return Z{-a.re, -a.im};
  else if constexpr (kOp == Op::square) return a * a;
  else if constexpr (kOp == Op::abs) return magnitude(a);
  else if constexpr (kOp == Op::real) return a.re;
  else if constexpr (kOp == Op::imag) return a.im;
  else if constexpr (kOp == Op::conj) return Z{a.re, -a.im};
  else if constexpr (kOp == Op::angle) return phase(a);
  else if constexpr (kOp == Op::sqrt) return root(a);
  else if constexpr (kOp == Op::exp) return exponential(a);
  else if constexpr (kOp == Op::log) return logarithm(a);
  else if constexpr (kOp == Op::log10) return Z{std::log10(magnitude(a)), kToBase10 * phase(a)};
  else if constexpr (kOp == Op::sin) return sine(a);
  else if constexpr (kOp == Op::cos) return cosine(a);
  else if constexpr (kOp == Op::tan) return tangent(a);
  else if constexpr (kOp == Op::tanh) return hyperbolic_tangent(a);
  else if constexpr (kOp == Op::floor) return Z{std::floor(a.re), std::floor(a.im)};
  else if constexpr (kOp == Op::ceil) return Z{std::ceil(a.re), std::ceil(a.im)};
  else if constexpr (kOp == Op::round) return Z{std::round(a.re), std::round(a.im)};
  else if constexpr (kOp == Op::sign) return direction(a);
  else if constexpr (kOp == Op::isnan) return static_cast<Real>(has_nan(a));
  else if constexpr (kOp == Op::add) return Z{rounded_sum(a.re, b.re), rounded_sum(a.im, b.im)};
  else if constexpr (kOp == Op::subtract) return Z{rounded_sum(a.re, -b.re), rounded_sum(a.im, -b.im)};
  else if constexpr (kOp == Op::divide) return quotient(a, b);
  else if constexpr (kOp == Op::power) return raised(a, b);
  else if constexpr (kOp == Op::min) return precedes(b, a) || has_nan(a) ? b : a;
  else if constexpr (kOp == Op::max) return precedes(a, b) || has_nan(a) ? b : a;
  else if constexpr (kOp == Op::equal) return static_cast<Real>(a.re == b.re && a.im == b.im);
  else if constexpr (kOp == Op::not_equal) return static_cast<Real>(a.re != b.re || a.im != b.im);
  else return a;  // The parser leaves no other operation on complex arguments.
  // clang-format on
}

/// Each argument is real or complex, and both have one precision.
template <Op kOp, class A, class B, class Counter>
REFOCAL_HD auto evaluate(A a, B b, [[maybe_unused]] Counter& not_real) {
  using Z = Complex<RealOf<A>>;
  if constexpr (!kIsComplex<A> && !kIsComplex<B>) {
    return real_result<kOp>(a, b, not_real);
  } else if constexpr (kOp == Op::multiply && !kIsComplex<A>) {
    return b * a;  // A real factor has no imaginary 0 to meet an Inf.
  } else if constexpr (kOp == Op::multiply) {
    return a * b;
  } else {
    return complex_result<kOp>(promote<Z>(a), promote<Z>(b));
  }
}

/// The result of `where`, which is complex if either choice is.
template <class Real, class A, class B>
REFOCAL_HD auto choose(Real condition, A a, B b) {
  using Result = std::conditional_t<kIsComplex<A>, A, B>;
  return condition != 0 ? promote<Result>(a) : promote<Result>(b);
}

/// Takes a stored element in the expression's precision.
template <class Real, class Stored>
REFOCAL_HD auto in_precision(Stored value) {
  if constexpr (kIsComplex<Stored>) {
    return Complex<Real>{static_cast<Real>(value.re), static_cast<Real>(value.im)};
  } else {
    return static_cast<Real>(value);
  }
}

}  // namespace refocal::map
