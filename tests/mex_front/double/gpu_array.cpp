// To the double, a gpuArray is a row of int64: a mark, a device pointer, the class, whether it is complex, and the
// size.

#include <cuda_runtime_api.h>
#include <gpu/mxGPUArray.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

struct mxGPUArray {
  std::vector<std::int64_t> words;
};

namespace {

enum Word : std::uint8_t { kMark, kPointer, kClass, kComplex, kSize };
constexpr std::int64_t kMarkOfGpuArrays = 0x677075617272;

int open_arrays = 0;

mxGPUArray* open(std::vector<std::int64_t> words) {
  // No call in the tests has this many, so the gateway has forgotten to destroy some.
  if (++open_arrays > 4) throw std::logic_error("gpuArrays are leaking");
  return std::make_unique<mxGPUArray>(mxGPUArray{std::move(words)}).release();
}

void* pointer_of(const mxGPUArray* array) {
  void* pointer = nullptr;
  std::memcpy(static_cast<void*>(&pointer), &array->words[kPointer], sizeof pointer);
  return pointer;
}

}  // namespace

int mxInitGPU() { return cudaFree(nullptr); }

int mxIsGPUArray(const mxArray* value) {
  const bool is_one = mxIsInt64(value) && mxGetNumberOfElements(value) > kSize &&
                      *static_cast<std::int64_t*>(mxGetData(value)) == kMarkOfGpuArrays;
  return is_one ? 1 : 0;
}

const mxGPUArray* mxGPUCreateFromMxArray(const mxArray* value) {
  const auto* const words = static_cast<std::int64_t*>(mxGetData(value));
  return open({words, words + mxGetNumberOfElements(value)});
}

mxGPUArray* mxGPUCreateGPUArray(mwSize rank, const mwSize* shape, mxClassID type, mxComplexity complexity,
                                mxGPUInitialize /*initialise*/) {
  const std::size_t width = mxGetElementSize(mxCreateNumericMatrix(0, 0, type, mxREAL)) << complexity;
  void* data = nullptr;
  if (cudaMalloc(&data, std::accumulate(shape, shape + rank, width, std::multiplies<>())) != cudaSuccess) {
    throw std::runtime_error("out of GPU memory");
  }
  std::vector<std::int64_t> words{kMarkOfGpuArrays, reinterpret_cast<std::int64_t>(data), type, complexity};
  words.insert(words.end(), shape, shape + rank);
  return open(std::move(words));
}

mxArray* mxGPUCreateMxArrayOnGPU(const mxGPUArray* array) {
  mxArray* const value = mxCreateNumericMatrix(1, static_cast<mwSize>(array->words.size()), mxINT64_CLASS, mxREAL);
  std::ranges::copy(array->words, static_cast<std::int64_t*>(mxGetData(value)));
  return value;
}

void mxGPUDestroyGPUArray(const mxGPUArray* array) {
  --open_arrays;
  delete array;
}

int mxGPUIsSparse(const mxGPUArray* /*array*/) { return 0; }
mxClassID mxGPUGetClassID(const mxGPUArray* array) { return static_cast<mxClassID>(array->words[kClass]); }
mxComplexity mxGPUGetComplexity(const mxGPUArray* array) { return static_cast<mxComplexity>(array->words[kComplex]); }
mwSize mxGPUGetNumberOfDimensions(const mxGPUArray* array) { return static_cast<mwSize>(array->words.size()) - kSize; }

const mwSize* mxGPUGetDimensions(const mxGPUArray* array) {
  auto* const shape = static_cast<mwSize*>(mxCalloc(mxGPUGetNumberOfDimensions(array), sizeof(mwSize)));
  std::copy(array->words.begin() + kSize, array->words.end(), shape);
  return shape;
}

void* mxGPUGetData(mxGPUArray* array) { return pointer_of(array); }
const void* mxGPUGetDataReadOnly(const mxGPUArray* array) { return pointer_of(array); }
