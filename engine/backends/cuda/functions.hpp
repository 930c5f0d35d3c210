#pragma once

// Finds and launches kernels as the driver's functions, whether nvcc or NVRTC has compiled them.

#include <array>

#include "engine/backends/cuda/compiled_kernel.hpp"
#include "engine/backends/cuda/driver.hpp"
#include "engine/backends/device.hpp"

namespace refocal::cuda {

struct FunctionGrid {
  /// The blocks along x, y and z.
  std::array<Index, 3> blocks{};
  Index threads = 0;
  Index shared_bytes = 0;
  bool cooperates = false;
};

/// The function's one argument is copied.
void launch_function(Stream& stream, CUfunction function, const FunctionGrid& grid, const void* argument);

/// Loads a kernel onto the current GPU, unless it is there already. Throws DriverError.
CUfunction function_of(const CompiledKernel& kernel);

int attribute_of(CUfunction function, CUfunction_attribute which);

}  // namespace refocal::cuda
