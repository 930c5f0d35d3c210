#include "engine/backends/cuda/caller.hpp"

#include "engine/backends/cuda/driver.hpp"
#include "engine/backends/cuda/stream.hpp"
#include "engine/backends/cuda/survey.hpp"
#include "engine/core/error.hpp"

namespace refocal::cuda {

std::shared_ptr<void> keep_current_context() {
  static const bool has_driver = versions().driver / 1000 >= versions().runtime / 1000;
  if (!has_driver) return {};
  CUcontext context = nullptr;
  // It fails if nobody has started CUDA yet.
  if (driver().cuCtxGetCurrent(&context) != CUDA_SUCCESS) context = nullptr;
  return {context, driver().cuCtxSetCurrent};
}

int gpu_holding(const void* memory) {
  cudaPointerAttributes attributes{};
  const cudaError_t status = cudaPointerGetAttributes(&attributes, memory);
  discard(status);
  if (status != cudaSuccess || (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged)) {
    throw InputError("an array that is said to be on a GPU is not");
  }
  return attributes.device;
}

void wait_for_caller() { REFOCAL_CUDA(cudaDeviceSynchronize()); }

void copy_to_host(const void* from, void* to, Index bytes) {
  if (bytes == 0) return;
  REFOCAL_CUDA(cudaSetDevice(gpu_holding(from)));
  wait_for_caller();
  REFOCAL_CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
}

}  // namespace refocal::cuda
