#include "arrays.hpp"

#ifdef REFOCAL_GPU_ARRAYS
#include <gpu/mxGPUArray.h>
#endif

namespace refocal::mex {

#ifdef REFOCAL_GPU_ARRAYS

bool GpuArrays::are_built() { return true; }

bool GpuArrays::is_one(const mxArray* value) { return mxIsGPUArray(value) != 0; }

void GpuArrays::hold(const void* array) {
  const auto destroy = [](const void* held) { mxGPUDestroyGPUArray(static_cast<const mxGPUArray*>(held)); };
  held_ = std::make_unique<Held>(Held{{array, destroy}, std::move(held_)});
}

refocal_array GpuArrays::view(const mxArray* value, const std::string& role) {
  if (mxInitGPU() != MX_GPU_SUCCESS) throw Error(REFOCAL_FAILED, "MATLAB cannot use its GPU");
  const mxGPUArray* const opened = mxGPUCreateFromMxArray(value);
  hold(opened);
  if (mxGPUIsSparse(opened) != 0) throw ClassError(role + " is sparse; convert it with full");
  const std::unique_ptr<mwSize, void (*)(void*)> shape(const_cast<mwSize*>(mxGPUGetDimensions(opened)), mxFree);
  refocal_array array = describe(mxGPUGetClassID(opened), mxGPUGetComplexity(opened) == mxCOMPLEX,
                                 mxGPUGetNumberOfDimensions(opened), shape.get(), role);
  array.memory = REFOCAL_DEVICE;
  array.data = const_cast<void*>(mxGPUGetDataReadOnly(opened));
  return array;
}

mxArray* GpuArrays::create(refocal_array& array) {
  const HostLayout layout(array);
  mxGPUArray* const created =
      mxGPUCreateGPUArray(layout.rank, layout.shape, layout.type, layout.complexity, MX_GPU_DO_NOT_INITIALIZE);
  hold(created);
  array.memory = REFOCAL_DEVICE;
  array.data = mxGPUGetData(created);
  return mxGPUCreateMxArrayOnGPU(created);
}

#else

bool GpuArrays::are_built() { return false; }

bool GpuArrays::is_one(const mxArray* value) { return mxIsClass(value, "gpuArray"); }

refocal_array GpuArrays::view(const mxArray* /*value*/, const std::string& role) {
  throw ClassError(role + " is a gpuArray, which this build of Refocal does not take; gather it first");
}

mxArray* GpuArrays::create(refocal_array& /*array*/) {
  throw ClassError("this build of Refocal cannot make a gpuArray");
}

#endif

}  // namespace refocal::mex
