#include "engine/backends/cuda/api.hpp"

namespace refocal::cuda {
namespace {

__global__ void probe() {}

}  // namespace

cudaError_t probe_kernel_image() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe);
}

}  // namespace refocal::cuda
