#pragma once

namespace refocal::cuda {

/// A kernel that nvcc has compiled. cmake/CompileKernels.cmake writes one for each.
struct CompiledKernel {
  /// The machine code of its `.cu` file.
  const void* fatbin;
  const char* name;
};

}  // namespace refocal::cuda
