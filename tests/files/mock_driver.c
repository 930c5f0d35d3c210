// A stand-in for NVIDIA's driver, with one card on which no kernel runs. The environment says what it answers, and
// test_gpu_set_up.py adds the functions that are never called.

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCapabilityMajor = 75, kCapabilityMinor = 76 };

static int setting(const char* name) { return atoi(getenv(name)); }

int cuDriverGetVersion(int* version) { return *version = setting("MOCK_VERSION"), 0; }
int cuInit(void) { return setting("MOCK_INIT_STATUS"); }
// NVRTC asks for this, to reach the driver's cache.
int cuGetExportTable(void) { return 1; }

#ifndef OLD
int cuLibraryLoadData(void) { return setting("MOCK_LOAD_STATUS"); }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGetName(char* name, int size) { return snprintf(name, size, "Mock GPU"), 0; }
int cuDeviceTotalMem_v2(size_t* bytes) { return *bytes = 1 << 30, 0; }
int cuGetErrorName(int status, const char** name) { return *name = "MOCK_ERROR", status == 0; }
int cuGetErrorString(int status, const char** meaning) { return *meaning = "as asked for", status == 0; }

int cuDeviceGetAttribute(int* value, int which) {
  const int capability = setting("MOCK_CAPABILITY");
  *value = which == kCapabilityMajor ? capability / 10 : which == kCapabilityMinor ? capability % 10 : 1;
  return 0;
}
#endif
