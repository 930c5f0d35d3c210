#include "engine/backends/cuda/caller.hpp"

#include <array>

#include "engine/backends/cuda/context.hpp"
#include "engine/backends/cuda/survey.hpp"

namespace refocal::cuda {

std::shared_ptr<void> keep_current_context() {
  if (!versions().driver_suffices()) return {};
  CUcontext context = nullptr;
  // It fails if nobody has started CUDA yet.
  if (driver().cuCtxGetCurrent(&context) != CUDA_SUCCESS) context = nullptr;
  return {context, driver().cuCtxSetCurrent};
}

int gpu_holding(const void* memory) {
  CUmemorytype type{};
  int ordinal = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 2> values{&type, &ordinal};
  // Whoever has allocated on a GPU has started the driver. Managed memory counts as the device's.
  if (!versions().driver_suffices() ||
      driver().cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address_of(memory)) !=
          CUDA_SUCCESS ||
      type != CU_MEMORYTYPE_DEVICE) {
    throw InputError("an array that is said to be on a GPU is not");
  }
  return ordinal;
}

void wait_for_caller() { check_driver(driver().cuCtxSynchronize(), "cuCtxSynchronize"); }

void wait_for_caller(int gpu) {
  make_current(gpu);
  wait_for_caller();
}

void wait_for_callers_stream(void* stream) { REFOCAL_DRIVER(cuStreamSynchronize, static_cast<CUstream>(stream)); }

void copy_to_host(const void* from, void* to, Index bytes) {
  if (bytes == 0) return;
  wait_for_caller(gpu_holding(from));
  REFOCAL_DRIVER(cuMemcpyDtoH, to, address_of(from), bytes);
}

}  // namespace refocal::cuda
