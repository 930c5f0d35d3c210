#pragma once

// All that Refocal asks of a GPU goes through the driver's API, so no CUDA runtime is linked. The driver is loaded on
// first use, as a machine may have none.

#include <cuda.h>

#include <functional>

#include "engine/backends/cuda/libraries.hpp"
#include "engine/core/error.hpp"

/// cuda.h maps many names to versions of them, such as cuMemAlloc_v2, and this further macro lets it do so.
#define REFOCAL_LOAD_VERSIONED(name) REFOCAL_LOAD(name)

namespace refocal::cuda {

/// The driver of CUDA 12.0 has all of these.
struct Driver {
  platform::Library library = load_driver();
  REFOCAL_LOAD_VERSIONED(cuCtxGetCurrent);
  REFOCAL_LOAD_VERSIONED(cuCtxGetDevice);
  REFOCAL_LOAD_VERSIONED(cuCtxGetId);
  REFOCAL_LOAD_VERSIONED(cuCtxSetCurrent);
  REFOCAL_LOAD_VERSIONED(cuCtxSynchronize);
  REFOCAL_LOAD_VERSIONED(cuDeviceGetAttribute);
  REFOCAL_LOAD_VERSIONED(cuDeviceGetCount);
  REFOCAL_LOAD_VERSIONED(cuDeviceGetName);
  REFOCAL_LOAD_VERSIONED(cuDevicePrimaryCtxGetState);
  REFOCAL_LOAD_VERSIONED(cuDevicePrimaryCtxRelease);
  REFOCAL_LOAD_VERSIONED(cuDevicePrimaryCtxRetain);
  REFOCAL_LOAD_VERSIONED(cuDeviceTotalMem);
  REFOCAL_LOAD_VERSIONED(cuEventCreate);
  REFOCAL_LOAD_VERSIONED(cuEventDestroy);
  REFOCAL_LOAD_VERSIONED(cuEventElapsedTime);
  REFOCAL_LOAD_VERSIONED(cuEventQuery);
  REFOCAL_LOAD_VERSIONED(cuEventRecord);
  REFOCAL_LOAD_VERSIONED(cuEventSynchronize);
  REFOCAL_LOAD_VERSIONED(cuFuncGetAttribute);
  REFOCAL_LOAD_VERSIONED(cuFuncSetAttribute);
  REFOCAL_LOAD_VERSIONED(cuGetErrorName);
  REFOCAL_LOAD_VERSIONED(cuGetErrorString);
  REFOCAL_LOAD_VERSIONED(cuInit);
  REFOCAL_LOAD_VERSIONED(cuKernelGetFunction);
  REFOCAL_LOAD_VERSIONED(cuLaunchCooperativeKernel);
  REFOCAL_LOAD_VERSIONED(cuLaunchHostFunc);
  REFOCAL_LOAD_VERSIONED(cuLaunchKernel);
  REFOCAL_LOAD_VERSIONED(cuLibraryGetKernel);
  REFOCAL_LOAD_VERSIONED(cuLibraryLoadData);
  REFOCAL_LOAD_VERSIONED(cuMemAlloc);
  REFOCAL_LOAD_VERSIONED(cuMemFree);
  REFOCAL_LOAD_VERSIONED(cuMemGetInfo);
  REFOCAL_LOAD_VERSIONED(cuMemHostRegister);
  REFOCAL_LOAD_VERSIONED(cuMemHostUnregister);
  REFOCAL_LOAD_VERSIONED(cuMemcpy3DAsync);
  REFOCAL_LOAD_VERSIONED(cuMemcpyAsync);
  REFOCAL_LOAD_VERSIONED(cuMemcpyDtoH);
  REFOCAL_LOAD_VERSIONED(cuMemsetD8Async);
  REFOCAL_LOAD_VERSIONED(cuModuleGetFunction);
  REFOCAL_LOAD_VERSIONED(cuModuleLoadData);
  REFOCAL_LOAD_VERSIONED(cuModuleUnload);
  REFOCAL_LOAD_VERSIONED(cuPointerGetAttributes);
  REFOCAL_LOAD_VERSIONED(cuStreamCreate);
  REFOCAL_LOAD_VERSIONED(cuStreamDestroy);
  REFOCAL_LOAD_VERSIONED(cuStreamSynchronize);
  REFOCAL_LOAD_VERSIONED(cuStreamWaitEvent);
};

const Driver& driver();

class DriverError : public RunError {
 public:
  DriverError(CUresult status, const char* call);

  [[nodiscard]] CUresult status() const { return status_; }

 private:
  CUresult status_;
};

inline void check_driver(CUresult status, const char* call) {
  if (status != CUDA_SUCCESS) throw DriverError(status, call);
}

/// Hosts and GPUs share one space of addresses.
inline CUdeviceptr address_of(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

int attribute_of_gpu(int ordinal, CUdevice_attribute which);

}  // namespace refocal::cuda

#define REFOCAL_DRIVER(function, ...) \
  ::refocal::cuda::check_driver(::refocal::cuda::driver().function(__VA_ARGS__), #function)
