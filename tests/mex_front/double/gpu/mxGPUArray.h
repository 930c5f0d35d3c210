// A test double of the part of MATLAB's GPU interface that the gateway uses, written from its documentation.
#pragma once

#include <mex.h>

struct mxGPUArray;

// NOLINTNEXTLINE(performance-enum-size): as in C.
enum mxGPUInitialize { MX_GPU_DO_NOT_INITIALIZE, MX_GPU_INITIALIZE_VALUES };
inline constexpr int MX_GPU_SUCCESS = 0;

int mxInitGPU();
int mxIsGPUArray(const mxArray* value);

const mxGPUArray* mxGPUCreateFromMxArray(const mxArray* value);
mxGPUArray* mxGPUCreateGPUArray(mwSize rank, const mwSize* shape, mxClassID type, mxComplexity complexity,
                                mxGPUInitialize initialise);
mxArray* mxGPUCreateMxArrayOnGPU(const mxGPUArray* array);
void mxGPUDestroyGPUArray(const mxGPUArray* array);

int mxGPUIsSparse(const mxGPUArray* array);
mxClassID mxGPUGetClassID(const mxGPUArray* array);
mxComplexity mxGPUGetComplexity(const mxGPUArray* array);
mwSize mxGPUGetNumberOfDimensions(const mxGPUArray* array);
/// The caller frees it with mxFree.
const mwSize* mxGPUGetDimensions(const mxGPUArray* array);
void* mxGPUGetData(mxGPUArray* array);
const void* mxGPUGetDataReadOnly(const mxGPUArray* array);
