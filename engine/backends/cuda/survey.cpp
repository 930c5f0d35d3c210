#include "engine/backends/cuda/survey.hpp"

#include "engine/backends/cuda/stream.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {

Versions versions() {
  Versions found{.runtime = CUDART_VERSION};
  REFOCAL_CUDA(cudaDriverGetVersion(&found.driver));
  return found;
}

int count_gpus() {
  const int driver = versions().driver;
  if (driver == 0) throw RunError("no NVIDIA driver is installed");
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  discard(status);
  if (status == cudaErrorInsufficientDriver) {
    throw RunError(text("the NVIDIA driver serves CUDA {}, but this Refocal was built with CUDA {}; update the driver",
                        driver / 1000, CUDART_VERSION / 1000));
  }
  if (status != cudaSuccess) throw RunError(cudaGetErrorString(status));
  if (count == 0) throw RunError("this machine has no GPU");
  return count;
}

Gpu describe_gpu(int ordinal) {
  cudaDeviceProp gpu{};
  REFOCAL_CUDA(cudaGetDeviceProperties(&gpu, ordinal));
  return {.ordinal = ordinal,
          .name = gpu.name,
          .capability = 10 * gpu.major + gpu.minor,
          .memory = static_cast<Index>(gpu.totalGlobalMem),
          .multiprocessors = gpu.multiProcessorCount,
          .threads_per_block = gpu.maxThreadsPerBlock,
          .block_size = std::to_array(gpu.maxThreadsDim),
          .grid_size = std::to_array(gpu.maxGridSize),
          .shared_memory_per_block = static_cast<Index>(gpu.sharedMemPerBlock)};
}

}  // namespace refocal::cuda
