#pragma once

// In single precision, a time stamp or a phase would be rounded before it has done its work. So each part of an
// expression that has an index or a wide array, but not x, becomes a program of its own, which runs in double. It runs
// over only the axes along which it varies, which are often far fewer elements than x has.

#include "stages/map/map_step.hpp"

namespace refocal::map {

struct SplitProgram {
  /// Each wide part has the inputs of the whole program.
  std::vector<Program> wide_parts;
  /// The rest has the whole program's inputs, and then the parts' results. It may have more operands than a step takes.
  Program rest;
};

/// The program's first input is x.
SplitProgram split_off_wide_parts(const Program& program);

}  // namespace refocal::map
