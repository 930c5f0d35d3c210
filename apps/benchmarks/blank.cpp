// y = blank(x) returns an uninitialised array of the size and class of x: what any MEX file's result costs the host.

#include <mex.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void mexFunction(int /*wanted*/, mxArray* outputs[], int given, const mxArray* inputs[]) {
  if (given != 1) mexErrMsgTxt("blank takes one array");
  outputs[0] = mxCreateUninitNumericArray(mxGetNumberOfDimensions(inputs[0]), mxGetDimensions(inputs[0]),
                                          mxGetClassID(inputs[0]), mxREAL);
}
