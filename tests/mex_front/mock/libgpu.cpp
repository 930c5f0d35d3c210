// A mock of the functions that open a gpuArray. Its data lies on the host, so a job can only refuse it. Jobs on real
// device memory are tested with the double for Octave.

#include <algorithm>
#include <cstdlib>

#include "mock.hpp"

using refocal::mock::state;

extern "C" {

int mxInitGPU() {
  ++state().gpu_calls;
  return 0;
}

const mxArray* mxGPUCreateFromMxArray(const mxArray* array) {
  ++state().open_gpu_arrays;
  return array;
}

void mxGPUDestroyGPUArray(const mxArray*) { --state().open_gpu_arrays; }
int mxGPUIsSparse(const mxArray* array) { return array->is_sparse ? 1 : 0; }
mxClassID mxGPUGetClassID(const mxArray* array) { return array->type; }
mxComplexity mxGPUGetComplexity(const mxArray* array) { return array->is_complex ? mxCOMPLEX : mxREAL; }
mwSize mxGPUGetNumberOfDimensions(const mxArray* array) { return array->shape.size(); }
const void* mxGPUGetDataReadOnly(const mxArray* array) { return array->bytes.data(); }

const mwSize* mxGPUGetDimensions(const mxArray* array) {
  auto* const shape = static_cast<mwSize*>(std::calloc(array->shape.size(), sizeof(mwSize)));
  std::ranges::copy(array->shape, shape);
  return shape;
}
}
