#pragma once

#include "engine/backends/cuda/kernel.hpp"

/// Without this, each thread would copy an argument that holds an array to local memory.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define REFOCAL_IN_PLACE __grid_constant__
#else
#define REFOCAL_IN_PLACE
#endif

namespace refocal::cuda {

/// The entry point of every kernel. cmake/CompileKernels.cmake reads the template's arguments from its mangled name.
template <class Kernel, int kBytes>
__global__ void __launch_bounds__(Kernel::kBounds.threads, Kernel::kBounds.resident_blocks)
    run_kernel(REFOCAL_IN_PLACE const Kernel kernel) {
  kernel();
}

}  // namespace refocal::cuda

/// Compiles a kernel. Use it inside namespace refocal or refocal::cuda.
#define REFOCAL_KERNEL(...) \
  template __global__ void cuda::run_kernel<__VA_ARGS__, sizeof(__VA_ARGS__)>(REFOCAL_IN_PLACE const __VA_ARGS__)
