// What MATLAB's toolbox does for the tests. Complex arrays come and go with their parts along a first dimension of 2.
//
//   g = gpu_double(x, isComplex)    as gpuArray
//   x = gpu_double(g)               as gather, and frees g
//   bytes = gpu_double()            in use on the GPU

#include <cuda_runtime_api.h>
#include <gpu/mxGPUArray.h>

#include <memory>
#include <vector>

namespace {

using Opened = std::unique_ptr<const mxGPUArray, void (*)(const mxGPUArray*)>;

void check(cudaError_t status) {
  if (status != cudaSuccess) mexErrMsgTxt(cudaGetErrorString(status));
}

std::size_t bytes_of(const mxArray* array) { return mxGetNumberOfElements(array) * mxGetElementSize(array); }

mxArray* upload(const mxArray* host, bool is_complex) {
  const int skipped = is_complex ? 1 : 0;
  mxGPUArray* const array =
      mxGPUCreateGPUArray(mxGetNumberOfDimensions(host) - skipped, mxGetDimensions(host) + skipped, mxGetClassID(host),
                          is_complex ? mxCOMPLEX : mxREAL, MX_GPU_DO_NOT_INITIALIZE);
  const Opened owner(array, mxGPUDestroyGPUArray);
  check(cudaMemcpy(mxGPUGetData(array), mxGetData(host), bytes_of(host), cudaMemcpyHostToDevice));
  return mxGPUCreateMxArrayOnGPU(array);
}

mxArray* gather(const mxArray* value) {
  if (mxIsGPUArray(value) == 0) mexErrMsgTxt("this is no gpuArray");
  const Opened array(mxGPUCreateFromMxArray(value), mxGPUDestroyGPUArray);
  const mwSize* const size = mxGPUGetDimensions(array.get());
  std::vector<mwSize> shape(size, size + mxGPUGetNumberOfDimensions(array.get()));
  if (mxGPUGetComplexity(array.get()) == mxCOMPLEX) shape.insert(shape.begin(), 2);
  mxArray* const host =
      mxCreateNumericArray(static_cast<mwSize>(shape.size()), shape.data(), mxGPUGetClassID(array.get()), mxREAL);
  void* const data = const_cast<void*>(mxGPUGetDataReadOnly(array.get()));
  check(cudaMemcpy(mxGetData(host), data, bytes_of(host), cudaMemcpyDeviceToHost));
  check(cudaFree(data));
  return host;
}

mxArray* bytes_in_use() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return mxCreateDoubleScalar(static_cast<double>(total - free));
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void mexFunction(int /*wanted*/, mxArray* outputs[], int given, const mxArray* inputs[]) {
  if (given == 2) {
    outputs[0] = upload(inputs[0], mxGetScalar(inputs[1]) != 0);
  } else {
    outputs[0] = given == 1 ? gather(inputs[0]) : bytes_in_use();
  }
}
