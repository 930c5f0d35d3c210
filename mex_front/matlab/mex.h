// The part of MATLAB's C interface that the gateway uses, as of R2018a, with interleaved complex arrays. With it the
// gateway builds where there is no MATLAB, and serves every release from that one on.
#pragma once

#include <cstddef>

#define MX_HAS_INTERLEAVED_COMPLEX 1

struct mxArray;
using mwSize = std::size_t;
using mwIndex = std::size_t;
using mxChar = char16_t;

// NOLINTBEGIN(performance-enum-size): they have MATLAB's size.
enum mxClassID : int {
  mxCELL_CLASS = 1,
  mxSTRUCT_CLASS = 2,
  mxLOGICAL_CLASS = 3,
  mxCHAR_CLASS = 4,
  mxDOUBLE_CLASS = 6,
  mxSINGLE_CLASS = 7,
  mxINT8_CLASS = 8,
  mxUINT8_CLASS = 9,
  mxINT16_CLASS = 10,
  mxUINT16_CLASS = 11,
  mxINT32_CLASS = 12,
  mxUINT32_CLASS = 13,
  mxINT64_CLASS = 14,
  mxUINT64_CLASS = 15,
};
enum mxComplexity : int { mxREAL, mxCOMPLEX };
// NOLINTEND(performance-enum-size)

// MATLAB exports each function with the interface's version after its name. stub.cpp defines one of these two macros.
#define REFOCAL_DECLARE_800(Result, name, parameters) extern "C" Result name parameters __asm__(#name "_800");
#ifndef REFOCAL_IN_LIBMX
#define REFOCAL_IN_LIBMX REFOCAL_DECLARE_800
#endif
#ifndef REFOCAL_IN_LIBMEX
#define REFOCAL_IN_LIBMEX REFOCAL_DECLARE_800
#endif

REFOCAL_IN_LIBMX(int, mxAddField, (mxArray*, const char*))
REFOCAL_IN_LIBMX(char*, mxArrayToUTF8String, (const mxArray*))
REFOCAL_IN_LIBMX(mxArray*, mxCreateCellMatrix, (mwSize, mwSize))
REFOCAL_IN_LIBMX(mxArray*, mxCreateCharArray, (mwSize, const mwSize*))
REFOCAL_IN_LIBMX(mxArray*, mxCreateDoubleMatrix, (mwSize, mwSize, mxComplexity))
REFOCAL_IN_LIBMX(mxArray*, mxCreateDoubleScalar, (double))
REFOCAL_IN_LIBMX(mxArray*, mxCreateLogicalArray, (mwSize, const mwSize*))
REFOCAL_IN_LIBMX(mxArray*, mxCreateStructMatrix, (mwSize, mwSize, int, const char**))
REFOCAL_IN_LIBMX(mxArray*, mxCreateUninitNumericArray, (mwSize, mwSize*, mxClassID, mxComplexity))
REFOCAL_IN_LIBMX(void, mxDestroyArray, (mxArray*))
REFOCAL_IN_LIBMX(void, mxFree, (void*))
REFOCAL_IN_LIBMX(mxArray*, mxGetCell, (const mxArray*, mwIndex))
REFOCAL_IN_LIBMX(mxChar*, mxGetChars, (const mxArray*))
REFOCAL_IN_LIBMX(mxClassID, mxGetClassID, (const mxArray*))
REFOCAL_IN_LIBMX(const char*, mxGetClassName, (const mxArray*))
REFOCAL_IN_LIBMX(void*, mxGetData, (const mxArray*))
REFOCAL_IN_LIBMX(const mwSize*, mxGetDimensions, (const mxArray*))
REFOCAL_IN_LIBMX(mwSize, mxGetM, (const mxArray*))
REFOCAL_IN_LIBMX(mwSize, mxGetNumberOfDimensions, (const mxArray*))
REFOCAL_IN_LIBMX(mwSize, mxGetNumberOfElements, (const mxArray*))
REFOCAL_IN_LIBMX(double, mxGetScalar, (const mxArray*))
REFOCAL_IN_LIBMX(bool, mxIsChar, (const mxArray*))
REFOCAL_IN_LIBMX(bool, mxIsClass, (const mxArray*, const char*))
REFOCAL_IN_LIBMX(bool, mxIsComplex, (const mxArray*))
REFOCAL_IN_LIBMX(bool, mxIsLogical, (const mxArray*))
REFOCAL_IN_LIBMX(bool, mxIsNumeric, (const mxArray*))
REFOCAL_IN_LIBMX(bool, mxIsSparse, (const mxArray*))
REFOCAL_IN_LIBMX(void, mxSetCell, (mxArray*, mwIndex, mxArray*))
REFOCAL_IN_LIBMX(void, mxSetFieldByNumber, (mxArray*, mwIndex, int, mxArray*))

REFOCAL_IN_LIBMEX(int, mexAtExit, (void (*)()))
REFOCAL_IN_LIBMEX(void, mexErrMsgIdAndTxt, (const char*, const char*, ...))
REFOCAL_IN_LIBMEX(mxArray*, mexEvalStringWithTrap, (const char*))
REFOCAL_IN_LIBMEX(int, mexPrintf, (const char*, ...))

#ifdef _WIN32
#define REFOCAL_MEX_EXPORT extern "C" __declspec(dllexport)
#else
#define REFOCAL_MEX_EXPORT extern "C" [[gnu::visibility("default")]]
#endif

REFOCAL_MEX_EXPORT void mexFunction(int wanted, mxArray* outputs[], int given, const mxArray* inputs[]);
