#include "engine/backends/cuda/driver.hpp"

#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

std::string describe_failure(CUresult status, const char* call) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (driver().cuGetErrorName(status, &name) != CUDA_SUCCESS ||
      driver().cuGetErrorString(status, &meaning) != CUDA_SUCCESS) {
    return text("{} failed with status {}", call, static_cast<int>(status));
  }
  return text("{} failed with {}: {}", call, name, meaning);
}

}  // namespace

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

DriverError::DriverError(CUresult status, const char* call)
    : RunError(describe_failure(status, call)), status_(status) {}

int attribute_of_gpu(int ordinal, CUdevice_attribute which) {
  int value = 0;
  REFOCAL_DRIVER(cuDeviceGetAttribute, &value, which, ordinal);
  return value;
}

}  // namespace refocal::cuda
