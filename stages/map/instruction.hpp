#pragma once

// An expression compiles to instructions for a small register machine, which both back ends interpret.
// For a large array, a GPU has them translated into a kernel of their own.

#include <cstdint>

#include "stages/map/operation_math.hpp"

namespace refocal::map {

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
  /// an operand instead. For `constant`, it only says whether that is complex.
  Argument a;
  Argument b;
  Complex<double> constant{};

  [[nodiscard]] REFOCAL_HD bool reads_operand() const { return op == Op::load || op == Op::index; }
};

}  // namespace refocal::map
