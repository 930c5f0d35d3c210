#include "stages/map/translation.hpp"

#include <algorithm>
#include <array>

#include "engine/core/text.hpp"
#include "stages/map/counters.hpp"

namespace refocal::map {
namespace {

constexpr std::string_view kComplexMath =
#include "complex_math.inc"
    ;
constexpr std::string_view kOperationMath =
#include "operation_math.inc"
    ;

/// About how many machine instructions an operation compiles to.
Index compiled_size(const Instruction& step) {
  const Index parts = step.a.complex || step.b.complex ? 3 : 1;
  switch (step.op) {
    case Op::abs: return parts * parts * 2;
    case Op::divide:
    case Op::sqrt:
    case Op::exp: return parts * 15;
    case Op::log:
    case Op::log10: return parts * 25;
    case Op::sign: return parts > 1 ? 50 : 4;
    case Op::angle:
    case Op::atan2: return 50;
    case Op::tanh: return parts > 1 ? 300 : 20;
    case Op::min:
    case Op::max: return parts > 1 ? 150 : 2;
    case Op::sin:
    case Op::cos:
    case Op::tan:
    case Op::mod:
    case Op::power: return parts * 100;
    default: return parts;
  }
}

/// Whether the instruction may make a NaN of which the user is warned.
bool is_counted(const Instruction& step) {
  const bool is_real = !step.a.complex && !step.b.complex;
  return is_real && !step.is_guarded &&
         (step.op == Op::sqrt || step.op == Op::log || step.op == Op::log10 || step.op == Op::power);
}

/// Decibels need no square root, as the logarithm can take the squared magnitude.
bool is_logarithm_of_magnitude(const Instruction& step, const Instruction& before) {
  return (step.op == Op::log || step.op == Op::log10) && before.op == Op::abs && before.a.complex &&
         before.to == step.a.slot;
}

}  // namespace

Term translate(const Program& program, Scalar precision) {
  const char* const real = precision == Scalar::float64 ? "double" : "float";
  Term::Formula formula{.result = {precision, program.expression.complex},
                        .body = "unsigned uncounted = 0;\n",
                        .headers = {kComplexMath, kOperationMath},
                        .is_faster_alone = true};
  const std::vector<Instruction>& code = program.expression.code;
  // Each instruction's result is a variable with its number.
  std::array<std::size_t, kRegisters> in_register{};
  std::size_t last_argument = 0;
  for (std::size_t at = 0; const Instruction& step : code) {
    std::string value;
    if (step.op == Op::constant) {
      const std::size_t first = formula.numbers.size();
      formula.numbers.push_back(step.constant.re);
      if (step.a.complex) formula.numbers.push_back(step.constant.im);
      value = step.a.complex ? text("Complex<{}>{{numbers[{}], numbers[{}]}}", real, first, first + 1)
                             : text("numbers[{}]", first);
    } else if (step.reads_operand()) {
      value = text("map::in_precision<{}>(x{})", real, step.a.slot);
    } else if (at > 0 && is_logarithm_of_magnitude(step, code[at - 1])) {
      value = text("map::real_logarithm<map::Op{{{}}}>(v{})", static_cast<int>(step.op), last_argument);
      formula.size += compiled_size(step);
    } else {
      if (is_counted(step)) formula.counters = {kNotReal};
      last_argument = in_register.at(step.a.slot);
      const std::string arguments = text("v{}, v{}", in_register.at(step.a.slot), in_register.at(step.b.slot));
      value = step.op == Op::where ? text("map::choose(v{}, {})", in_register.at(step.condition.slot), arguments)
                                   : text("map::evaluate<map::Op{{{}}}>({}, {})", static_cast<int>(step.op), arguments,
                                          is_counted(step) ? "count0" : "uncounted");
      formula.size += compiled_size(step);
    }
    formula.body += text("const auto v{} = {};\n", at, value);
    in_register.at(step.to) = at++;
  }
  formula.body += text("return v{};", in_register.front());
  Term term{std::move(formula)};
  for (const auto& [input, axis] : program.operands)
    term.arguments.push_back(input ? Term::input(*input) : Term{Term::Position{axis}});
  return term;
}

}  // namespace refocal::map
