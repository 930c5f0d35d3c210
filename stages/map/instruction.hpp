#pragma once

// An expression compiles to instructions for a small register machine, which both back ends interpret in one kernel.

#include <cstdint>

#include "engine/core/complex.hpp"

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
  // These take two arguments.
  add,
  subtract,
  multiply,
  divide,
  power,
  min,
  max,
  complex,
  less,
  less_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
};

/// The deeper argument goes first, so r registers serve any expression with fewer than 2^r numbers and names.
inline constexpr int kRegisters = 12;

struct Argument {
  std::uint8_t slot = 0;
  bool complex = false;
};

struct Instruction {
  Op op = Op::constant;
  /// The register for the result.
  std::uint8_t to = 0;
  /// The arguments' registers, which are the same for an operation of one argument. For `load` and `index`, `a` names
  /// an operand instead.
  Argument a;
  Argument b;
  Complex<double> constant{};
};

}  // namespace refocal::map
