#include "stages/map/fragment.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "stages/map/machine.hpp"

namespace refocal::map {
namespace {

bool gives_complex(const Instruction& step) {
  constexpr std::array kAlwaysReal{Op::abs, Op::real, Op::imag, Op::angle, Op::isnan, Op::equal, Op::not_equal};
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

/// Computes the arguments, the deepest first, and then the operation. They are in the order of an instruction's.
Fragment operation_on(Op op, std::vector<Fragment> arguments) {
  std::vector<std::size_t> order(arguments.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return arguments[i].registers; });
  Fragment joined{.scalar = std::ranges::all_of(arguments, &Fragment::scalar)};
  std::vector<Argument> places(arguments.size());
  for (std::uint8_t slot = 0; const std::size_t i : order) {
    for (const Instruction& step : arguments[i].code) joined.code.push_back(step.shifted(slot));
    joined.registers = std::max(joined.registers, arguments[i].registers + slot);
    places[i] = {slot++, arguments[i].complex};
  }
  places.resize(3, places.front());
  joined.code.push_back({.op = op, .a = places[0], .b = places[1], .condition = places[2]});
  joined.complex = gives_complex(joined.code.back());
  return std::ranges::all_of(arguments, &Fragment::is_constant) ? fold(std::move(joined)) : joined;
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
  return operation_on(op, {std::move(a)});
}

Fragment apply(Op op, Fragment a, Fragment b) {
  if (op == Op::power && b.is_constant() && !b.complex && b.value() == 2.0) return apply(Op::square, std::move(a));
  return operation_on(op, {as_argument_of(op, std::move(a)), as_argument_of(op, std::move(b))});
}

Fragment where(Fragment condition, Fragment a, Fragment b) {
  for (Fragment* const choice : {&a, &b}) {
    for (Instruction& step : choice->code) step.is_guarded = true;
  }
  if (condition.complex) condition = apply(Op::abs, std::move(condition));
  return operation_on(Op::where, {std::move(a), std::move(b), std::move(condition)});
}

}  // namespace refocal::map
