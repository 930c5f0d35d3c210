#pragma once

#include <vector>

#include "engine/core/number.hpp"
#include "stages/map/instruction.hpp"

namespace refocal::map {

/// Part of an expression, compiled: its code leaves the value in register 0.
struct Fragment {
  std::vector<Instruction> code;
  int registers = 1;
  bool complex = false;
  /// Whether it is one number, for which MATLAB's matrix operators are element-wise too.
  bool scalar = false;

  static Fragment constant(Number value);
  /// `op` is `load` or `index`.
  static Fragment operand(Op op, std::size_t slot, bool complex, bool scalar);

  [[nodiscard]] bool is_constant() const { return code.size() == 1 && code[0].op == Op::constant; }
  /// The fragment must be a constant.
  [[nodiscard]] Number value() const { return {code[0].constant.re, code[0].constant.im}; }
};

/// These fold constants in double, and a constant becomes complex where MATLAB's would.
Fragment apply(Op op, Fragment a);
Fragment apply(Op op, Fragment a, Fragment b);
Fragment where(Fragment condition, Fragment a, Fragment b);

}  // namespace refocal::map
