#pragma once

#include "ops/count.hpp"
#include "stages/map/complex_math.hpp"
#include "stages/map/instruction.hpp"

namespace refocal::map {

/// The interpreter. Its registers have many lanes, which share the cost of decoding an instruction. It also folds
/// constants.
template <class Real, int Lanes>
struct Machine {  // NOLINT(cppcoreguidelines-pro-type-member-init): a register is written before it is read.
  using Z = Complex<Real>;

  Real re[kRegisters][Lanes];
  Real im[kRegisters][Lanes];
  /// The lanes in use.
  int lanes = Lanes;
  /// Counts the results that a real register could not hold.
  Count not_real = 0;

  /// Executes any instruction but `load` and `index`.
  REFOCAL_HD void execute(const Instruction& step) {
    if (step.op == Op::constant) {
      const Z value{static_cast<Real>(step.constant.re), static_cast<Real>(step.constant.im)};
      for (int lane = 0; lane < lanes; ++lane) store(step.to, lane, value);
    } else if (step.a.complex || step.b.complex) {
      execute_complex(step);
    } else {
      execute_real(step);
    }
  }

  REFOCAL_HD void store(int to, int lane, Real value) { re[to][lane] = value; }

  REFOCAL_HD void store(int to, int lane, Z value) {
    re[to][lane] = value.re;
    im[to][lane] = value.im;
  }

 private:
  /// Counts a NaN that stands for a complex number.
  REFOCAL_HD Real real_unless(bool is_complex, Real value) {
    not_real += is_complex ? 1 : 0;
    return value;
  }

  REFOCAL_HD static Real truth(bool holds) { return holds ? 1 : 0; }

  REFOCAL_HD void execute_real(const Instruction step) {
    const auto each = [&](auto function) {
      for (int lane = 0, end = lanes; lane < end; ++lane)
        store(step.to, lane, function(re[step.a.slot][lane], re[step.b.slot][lane]));
    };
    switch (step.op) {
      case Op::negate: return each([](Real a, Real) { return -a; });
      case Op::logical_not: return each([](Real a, Real) { return truth(a == 0); });
      case Op::square: return each([](Real a, Real) { return a * a; });
      case Op::abs: return each([](Real a, Real) { return std::abs(a); });
      case Op::imag: return each([](Real, Real) { return Real{0}; });
      case Op::angle: return each([](Real a, Real) { return phase(Z{a, 0}); });
      case Op::sqrt: return each([&](Real a, Real) { return real_unless(a < 0, std::sqrt(a)); });
      case Op::exp: return each([](Real a, Real) { return std::exp(a); });
      case Op::log: return each([&](Real a, Real) { return real_unless(a < 0, std::log(a)); });
      case Op::log10: return each([&](Real a, Real) { return real_unless(a < 0, std::log10(a)); });
      case Op::sin: return each([](Real a, Real) { return std::sin(a); });
      case Op::cos: return each([](Real a, Real) { return std::cos(a); });
      case Op::add: return each([](Real a, Real b) { return a + b; });
      case Op::subtract: return each([](Real a, Real b) { return a - b; });
      case Op::multiply: return each([](Real a, Real b) { return a * b; });
      case Op::divide: return each([](Real a, Real b) { return a / b; });
      case Op::power:
        return each([&](Real a, Real b) { return real_unless(a < 0 && b > std::floor(b), std::pow(a, b)); });
      case Op::min: return each([](Real a, Real b) { return b < a || std::isnan(a) ? b : a; });
      case Op::max: return each([](Real a, Real b) { return b > a || std::isnan(a) ? b : a; });
      case Op::complex: return each([](Real a, Real b) { return Z{a, b}; });
      case Op::less: return each([](Real a, Real b) { return truth(a < b); });
      case Op::less_equal: return each([](Real a, Real b) { return truth(a <= b); });
      case Op::equal: return each([](Real a, Real b) { return truth(a == b); });
      case Op::not_equal: return each([](Real a, Real b) { return truth(a != b); });
      case Op::logical_and: return each([](Real a, Real b) { return truth(a != 0 && b != 0); });
      case Op::logical_or: return each([](Real a, Real b) { return truth(a != 0 || b != 0); });
      default: return;  // The parser leaves no other operation on real arguments.
    }
  }

  REFOCAL_HD void execute_complex(const Instruction step) {
    for (const Argument argument : {step.a, step.b}) {
      for (int lane = 0; !argument.complex && lane < lanes; ++lane) im[argument.slot][lane] = 0;
    }
    const auto each = [&](auto function) {
      for (int lane = 0, end = lanes; lane < end; ++lane) {
        store(
            step.to, lane,
            function(Z{re[step.a.slot][lane], im[step.a.slot][lane]}, Z{re[step.b.slot][lane], im[step.b.slot][lane]}));
      }
    };
    constexpr auto kToBase10 = static_cast<Real>(0.4342944819032518277);
    switch (step.op) {
      case Op::negate: return each([](Z a, Z) { return Z{-a.re, -a.im}; });
      case Op::square: return each([](Z a, Z) { return a * a; });
      case Op::abs: return each([](Z a, Z) { return magnitude(a); });
      case Op::real: return each([](Z a, Z) { return a.re; });
      case Op::imag: return each([](Z a, Z) { return a.im; });
      case Op::conj: return each([](Z a, Z) { return Z{a.re, -a.im}; });
      case Op::angle: return each([](Z a, Z) { return phase(a); });
      case Op::sqrt: return each([](Z a, Z) { return root(a); });
      case Op::exp: return each([](Z a, Z) { return exponential(a); });
      case Op::log: return each([](Z a, Z) { return logarithm(a); });
      case Op::log10: return each([=](Z a, Z) { return Z{std::log10(magnitude(a)), kToBase10 * phase(a)}; });
      case Op::sin: return each([](Z a, Z) { return sine(a); });
      case Op::cos: return each([](Z a, Z) { return cosine(a); });
      case Op::add: return each([](Z a, Z b) { return Z{a.re + b.re, a.im + b.im}; });
      case Op::subtract: return each([](Z a, Z b) { return Z{a.re - b.re, a.im - b.im}; });
      case Op::multiply:
        // A real factor has no imaginary 0 to meet an Inf.
        if (!step.a.complex) return each([](Z a, Z b) { return Z{a.re * b.re, a.re * b.im}; });
        if (!step.b.complex) return each([](Z a, Z b) { return Z{a.re * b.re, a.im * b.re}; });
        return each([](Z a, Z b) { return a * b; });
      case Op::divide: return each([](Z a, Z b) { return quotient(a, b); });
      case Op::power: return each([](Z a, Z b) { return raised(a, b); });
      case Op::min: return each([](Z a, Z b) { return precedes(b, a) || has_nan(a) ? b : a; });
      case Op::max: return each([](Z a, Z b) { return precedes(a, b) || has_nan(a) ? b : a; });
      case Op::equal: return each([](Z a, Z b) { return truth(a.re == b.re && a.im == b.im); });
      case Op::not_equal: return each([](Z a, Z b) { return truth(a.re != b.re || a.im != b.im); });
      default: return;  // The parser leaves no other operation on complex arguments.
    }
  }
};

}  // namespace refocal::map
