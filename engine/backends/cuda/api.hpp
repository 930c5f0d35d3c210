#pragma once

// This is what kernel files need of the CUDA back end. It stays small, because nvcc is slow on large headers.

#include <cuda_runtime_api.h>

#include "engine/core/index.hpp"

namespace refocal {

class Stream;

namespace cuda {

inline constexpr int kWarp = 32;

/// Throws RunError with the status's name, the call and its place.
void check(cudaError_t status, const char* call, const char* file, int line);

cudaStream_t handle_of(refocal::Stream& stream);

/// Kernels loop over their tiles, so no array axis meets a limit of the grid.
inline unsigned grid_for(Index tiles) {
  constexpr Index kMaxBlocks = Index{1} << 30;
  return static_cast<unsigned>(tiles < kMaxBlocks ? tiles : kMaxBlocks);
}

/// Fails if this build holds no code that the current GPU can run.
cudaError_t probe_kernel_image();

}  // namespace cuda
}  // namespace refocal

/// Marks a kernel's large argument. Without it, each thread would copy any argument that holds an array to local
/// memory.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define REFOCAL_IN_PLACE __grid_constant__
#else
#define REFOCAL_IN_PLACE
#endif

#define REFOCAL_CUDA(call) ::refocal::cuda::check((call), #call, __FILE__, __LINE__)
