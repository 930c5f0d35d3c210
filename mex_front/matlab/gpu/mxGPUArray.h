// The part of the Parallel Computing Toolbox's C interface that the gateway uses. Each function is looked up when a
// call first has a gpuArray, so the gateway also loads in a MATLAB without that toolbox.
#pragma once

#include <mex.h>

#include <stdexcept>
#include <string>

#include "host_function.hpp"

struct mxGPUArray;

// NOLINTNEXTLINE(performance-enum-size): it has MATLAB's size.
enum mxGPUInitialize : int { MX_GPU_DO_NOT_INITIALIZE };
inline constexpr int MX_GPU_SUCCESS = 0;

namespace refocal::mex {

template <class Signature>
class GpuFunction;

template <class Result, class... Arguments>
class GpuFunction<Result(Arguments...)> {
 public:
  constexpr explicit GpuFunction(const char* name) : name_(name) {}

  Result operator()(Arguments... arguments) {
    if (function_ == nullptr) function_ = find_host_function<Result(Arguments...)>(HostLibrary::gpu, name_);
    if (function_ == nullptr)
      throw std::runtime_error(std::string("this MATLAB has no function ") + name_ + "; gather the gpuArray first");
    return function_(arguments...);
  }

 private:
  const char* name_;
  Result (*function_)(Arguments...) = nullptr;
};

}  // namespace refocal::mex

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are a name and a type.
#define REFOCAL_IN_GPU_LIBRARY(Result, name, parameters) \
  inline refocal::mex::GpuFunction<Result parameters> name(#name);

REFOCAL_IN_GPU_LIBRARY(int, mxInitGPU, ())
REFOCAL_IN_GPU_LIBRARY(const mxGPUArray*, mxGPUCreateFromMxArray, (const mxArray*))
REFOCAL_IN_GPU_LIBRARY(mxGPUArray*, mxGPUCreateGPUArray,
                       (mwSize, const mwSize*, mxClassID, mxComplexity, mxGPUInitialize))
REFOCAL_IN_GPU_LIBRARY(mxArray*, mxGPUCreateMxArrayOnGPU, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(void, mxGPUDestroyGPUArray, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(mxClassID, mxGPUGetClassID, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(mxComplexity, mxGPUGetComplexity, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(void*, mxGPUGetData, (mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(const void*, mxGPUGetDataReadOnly, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(const mwSize*, mxGPUGetDimensions, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(mwSize, mxGPUGetNumberOfDimensions, (const mxGPUArray*))
REFOCAL_IN_GPU_LIBRARY(int, mxGPUIsSparse, (const mxGPUArray*))

/// Every argument is asked this, so it must not load the toolbox.
inline int mxIsGPUArray(const mxArray* value) { return mxIsClass(value, "gpuArray") ? 1 : 0; }
