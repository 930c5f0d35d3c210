#pragma once

#include "stages/map/map_step.hpp"

namespace refocal::map {

/// Writes a program as a formula for generated kernels. Its source has only operations and registers: the numbers are
/// arguments, and the names are gone.
Term translate(const Program& program, Scalar precision);

}  // namespace refocal::map
