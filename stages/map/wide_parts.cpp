#include "stages/map/wide_parts.hpp"

#include <algorithm>
#include <array>

#include "ops/elementwise/convert.hpp"

namespace refocal::map {
namespace {

/// The consecutive instructions that leave a subexpression's value in a register.
struct Subexpression {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool has_data = false;
  bool is_wide = false;
  bool complex = false;
};

/// Finds the largest subexpressions that are wide, compute something and lack x, in the order of the code.
std::vector<Subexpression> find_wide_parts(const Program& program) {
  std::vector<Subexpression> parts;
  const auto consider = [&](Subexpression part, bool complex) {
    part.complex = complex;
    if (part.is_wide && !part.has_data && part.end - part.begin > 1) parts.push_back(part);
  };
  std::array<Subexpression, kRegisters> registers;
  for (std::size_t at = 0; const Instruction& step : program.expression.code) {
    Subexpression result{.begin = at, .end = at + 1};
    if (step.reads_operand()) {
      const std::optional<std::size_t> input = program.operands[step.a.slot].input;
      result.has_data = input == 0;
      result.is_wide = !input || !fits_single(program.inputs[*input].dtype.scalar);
    } else if (step.op != Op::constant) {
      const Subexpression& a = registers.at(step.a.slot);
      const Subexpression& b = registers.at(step.b.slot);
      const Subexpression& condition = registers.at(step.condition.slot);
      result.begin = std::min({a.begin, b.begin, condition.begin});
      result.has_data = a.has_data || b.has_data || condition.has_data;
      result.is_wide = a.is_wide || b.is_wide || condition.is_wide;
      if (result.has_data) {
        consider(a, step.a.complex);
        consider(b, step.b.complex);
        if (step.op == Op::where) consider(condition, false);
      }
    }
    registers.at(step.to) = result;
    ++at;
  }
  consider(registers.front(), program.expression.complex);
  std::ranges::sort(parts, {}, &Subexpression::begin);
  return parts;
}

/// Appends instructions of `from`, with their registers moved down by `lower`, and the operands that they read.
void append_code(Program& to, const Program& from, std::size_t begin, std::size_t end, int lower) {
  for (std::size_t at = begin; at < end; ++at) {
    Instruction step = from.expression.code[at].shifted(-lower);
    if (step.reads_operand()) step.a.slot = static_cast<std::uint8_t>(to.slot_of(from.operands[step.a.slot]));
    to.expression.code.push_back(step);
  }
}

/// The whole program's shape, with 1 along the axes on which none of these operands varies.
Shape varying_shape(const Program& whole, const std::vector<OperandUse>& operands) {
  Shape shape(whole.shape.size(), 1);
  for (const auto& [input, axis] : operands) {
    if (!input) {
      shape[axis] = whole.shape[axis];
      continue;
    }
    const Shape& own = whole.inputs[*input].shape;
    for (std::size_t place = shape.size() - own.size(); const Index extent : own) {
      if (extent != 1) shape[place] = extent;
      ++place;
    }
  }
  return shape;
}

}  // namespace

SplitProgram split_off_wide_parts(const Program& program) {
  SplitProgram split;
  Program& rest = split.rest;
  rest.expression.complex = program.expression.complex;
  rest.inputs = program.inputs;
  rest.shape = program.shape;
  std::size_t copied = 0;
  for (const Subexpression& found : find_wide_parts(program)) {
    const std::uint8_t target = program.expression.code[found.begin].to;
    Program& part = split.wide_parts.emplace_back();
    part.expression.complex = found.complex;
    part.inputs = program.inputs;
    append_code(part, program, found.begin, found.end, target);
    part.shape = varying_shape(program, part.operands);

    append_code(rest, program, copied, found.begin, 0);
    const auto slot = static_cast<std::uint8_t>(rest.slot_of({.input = rest.inputs.size()}));
    rest.expression.code.push_back({.op = Op::load, .to = target, .a = {slot}});
    rest.inputs.push_back({part.shape, {Scalar::float64, found.complex}});
    copied = found.end;
  }
  append_code(rest, program, copied, program.expression.code.size(), 0);
  return split;
}

}  // namespace refocal::map
