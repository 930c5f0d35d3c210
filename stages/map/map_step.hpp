#pragma once

#include "engine/graph/step.hpp"
#include "stages/map/fragment.hpp"

namespace refocal::map {

/// What a program's `load` or `index` refers to.
struct OperandUse {
  /// One of the step's inputs, or else the index along `axis`.
  std::optional<std::size_t> input;
  std::size_t axis = 0;

  bool operator==(const OperandUse&) const = default;
};

struct Program {
  Fragment expression;
  /// Each input is broadcast against the last axes of `shape`.
  std::vector<ArraySpec> inputs;
  std::vector<OperandUse> operands;
  Shape shape;

  /// Returns an operand's index in `operands`, to which it is added if it is new.
  std::size_t slot_of(const OperandUse& use);
};

/// Throws InputError if the program is beyond the kernel's limits.
std::shared_ptr<const Step> make_step(Program program, Scalar precision);

}  // namespace refocal::map
