#include <mex.h>

/// Tells MATLAB which interface the gateway expects. Without this it would be given separate real and imaginary parts.
REFOCAL_MEX_EXPORT void mexfilerequiredapiversion(unsigned* release, unsigned* interface_version) {
  *release = 0x2018a;
  *interface_version = 0x08000000;
}
