#pragma once

// An expression compiles to instructions for a small register machine, which both back ends interpret.
// For a large array, a GPU has them translated into a kernel of their own.

#include <cstdint>

#include "stages/map/operation_math.hpp"

namespace refocal::map {

/// The deeper argument goes first, so r registers serve any expression with fewer than 2^r numbers and names.
/// Only hundreds of `where` can need more.
inline constexpr int kRegisters = 12;

struct Argument {
  std::uint8_t slot = 0;
  bool complex = false;
};

struct Instruction {
  Op op = Op::constant;
  /// The register for the result.
  std::uint8_t to = 0;
  /// The arguments' registers, of which those that the operation lacks repeat `a`. For `load` and `index`, `a` names
  /// an operand instead. For `constant`, it only says whether that is complex.
  Argument a;
  Argument b;
  /// That of `where`, which is real.
  Argument condition;
  /// Whether it makes a choice of a `where`. A NaN there is no cause for a warning, as it may not be chosen.
  bool is_guarded = false;
  Complex<double> constant{};

  [[nodiscard]] REFOCAL_HD bool reads_operand() const { return op == Op::load || op == Op::index; }

  /// The same instruction with its registers moved up.
  [[nodiscard]] Instruction shifted(int by) const {
    Instruction moved = *this;
    moved.to += by;
    if (reads_operand() || op == Op::constant) return moved;
    moved.a.slot += by;
    moved.b.slot += by;
    moved.condition.slot += by;
    return moved;
  }
};

}  // namespace refocal::map
