#pragma once

// The driver API does the few things that CUDA 12's runtime cannot do. The driver is loaded on first use, as a machine
// may have none.

#include <cuda.h>

#include "engine/backends/cuda/libraries.hpp"

namespace refocal::cuda {

struct Driver {
  platform::Library library = load_driver();
  REFOCAL_LOAD(cuCtxGetCurrent);
  REFOCAL_LOAD(cuCtxGetId);
  REFOCAL_LOAD(cuCtxSetCurrent);
  REFOCAL_LOAD(cuDevicePrimaryCtxGetState);
  REFOCAL_LOAD(cuDevicePrimaryCtxRelease_v2);
  REFOCAL_LOAD(cuDevicePrimaryCtxRetain);
  REFOCAL_LOAD(cuFuncGetAttribute);
  REFOCAL_LOAD(cuFuncSetAttribute);
  REFOCAL_LOAD(cuGetErrorName);
  REFOCAL_LOAD(cuLaunchKernel);
  REFOCAL_LOAD(cuModuleGetFunction);
  REFOCAL_LOAD(cuModuleLoadData);
  REFOCAL_LOAD(cuModuleUnload);
};

const Driver& driver();

/// Throws RunError, with the status's name, unless the call succeeded.
void check_driver(CUresult status, const char* call);

/// Remembers the context in which a resource was made. A program that shares the GPU, as MATLAB does, may reset it. Our
/// handles then name nothing, or something of that program's, and must not be released.
class Context {
 public:
  Context();

  /// No other context of this process has had it, or will.
  [[nodiscard]] unsigned long long id() const { return id_; }
  [[nodiscard]] bool is_alive() const noexcept;

  /// Calls `destroy` with this context current, unless it has been reset, and then restores the thread's own context.
  void release(const std::function<void()>& destroy) const noexcept;

 private:
  CUcontext handle_ = nullptr;
  int ordinal_ = 0;
  unsigned long long id_ = 0;
};

}  // namespace refocal::cuda

#define REFOCAL_DRIVER(function, ...) \
  ::refocal::cuda::check_driver(::refocal::cuda::driver().function(__VA_ARGS__), #function)
