// Stands in for libmx or libmex when the gateway is linked, so that it names the library of each function. It is never
// loaded or installed.

#include <cstdlib>

#define REFOCAL_DEFINE_800(Result, name, parameters) \
  extern "C" Result name##_800 parameters { std::abort(); }

#ifdef REFOCAL_STUB_OF_mx
#define REFOCAL_IN_LIBMX REFOCAL_DEFINE_800
#else
#define REFOCAL_IN_LIBMEX REFOCAL_DEFINE_800
#endif

#include <mex.h>
