#include "stages/map/fragment.hpp"

#include <algorithm>
#include <array>

#include "engine/core/error.hpp"
#include "stages/map/machine.hpp"

namespace refocal::map {
namespace {

bool gives_complex(const Instruction& step) {
  constexpr std::array kAlwaysReal{Op::abs, Op::real, Op::imag, Op::angle, Op::equal, Op::not_equal};
  return step.op == Op::complex ||
         ((step.a.complex || step.b.complex) && std::ranges::count(kAlwaysReal, step.op) == 0);
}

/// Evaluates a fragment whose instructions are all constants, but for the last.
Fragment fold(Fragment fragment) {
  Machine<double, 1> machine{};
  for (const Instruction& step : fragment.code) machine.execute(step);
  if (machine.not_real > 0) {
    fragment.complex = fragment.code.back().a.complex = fragment.code.back().b.complex = true;
    return fold(std::move(fragment));
  }
  Fragment folded = Fragment::constant({machine.re[0][0], fragment.complex ? machine.im[0][0] : 0});
  folded.code.front().a.complex = folded.complex |= fragment.code.back().op == Op::complex;
  return folded;
}

Fragment finish(Fragment fragment, const Instruction& last, bool is_constant) {
  fragment.code.push_back(last);
  fragment.complex = gives_complex(last);
  return is_constant ? fold(std::move(fragment)) : fragment;
}

/// Moves each register up by one, which leaves register 0 as it is.
Instruction shifted(Instruction step) {
  ++step.to;
  if (!step.reads_operand()) {
    ++step.a.slot;
    ++step.b.slot;
  }
  return step;
}

/// What an operation that is only defined for real numbers sees of an argument.
Fragment as_argument_of(Op op, Fragment fragment) {
  if (!fragment.complex) return fragment;
  if (op == Op::less || op == Op::less_equal) return apply(Op::real, std::move(fragment));
  const bool logical = op == Op::logical_not || op == Op::logical_and || op == Op::logical_or;
  return logical ? apply(Op::abs, std::move(fragment)) : fragment;
}

}  // namespace

Fragment Fragment::constant(Number value) {
  const bool complex = value.imag() != 0;
  return {.code = {{.a = {.complex = complex}, .constant = {value.real(), value.imag()}}},
          .complex = complex,
          .scalar = true};
}

Fragment Fragment::operand(Op op, std::size_t slot, bool complex, bool scalar) {
  return {.code = {{.op = op, .a = {static_cast<std::uint8_t>(slot)}}}, .complex = complex, .scalar = scalar};
}

Fragment apply(Op op, Fragment a) {
  a = as_argument_of(op, std::move(a));
  if (!a.complex && (op == Op::real || op == Op::conj)) return a;
  const Instruction last{.op = op, .a = {0, a.complex}, .b = {0, a.complex}};
  const bool is_constant = a.is_constant();
  return finish(std::move(a), last, is_constant);
}

Fragment apply(Op op, Fragment a, Fragment b) {
  if (op == Op::power && b.is_constant() && !b.complex && b.value() == 2.0) return apply(Op::square, std::move(a));
  a = as_argument_of(op, std::move(a));
  b = as_argument_of(op, std::move(b));
  const bool is_constant = a.is_constant() && b.is_constant();
  Instruction last{.op = op, .a = {0, a.complex}, .b = {1, b.complex}};
  if (b.registers > a.registers) {
    std::swap(a, b);
    std::swap(last.a.slot, last.b.slot);
  }
  std::ranges::transform(b.code, std::back_inserter(a.code), shifted);
  a.registers = std::max(a.registers, b.registers + 1);
  a.scalar = a.scalar && b.scalar;
  REFOCAL_CHECK(a.registers <= kRegisters);
  return finish(std::move(a), last, is_constant);
}

}  // namespace refocal::map
