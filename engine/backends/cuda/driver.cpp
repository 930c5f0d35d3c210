#include "engine/backends/cuda/driver.hpp"

#include "engine/backends/cuda/api.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace refocal::cuda {
namespace {

/// Unlike a context's address, its id is never used twice in a process. This returns 0 if the GPU has no context, and
/// does not create one.
unsigned long long primary_context_id(int ordinal) {
  unsigned flags = 0;
  int active = 0;
  if (driver().cuDevicePrimaryCtxGetState(ordinal, &flags, &active) != CUDA_SUCCESS || active == 0) return 0;
  CUcontext context = nullptr;
  if (driver().cuDevicePrimaryCtxRetain(&context, ordinal) != CUDA_SUCCESS) return 0;
  unsigned long long id = 0;
  const bool known = driver().cuCtxGetId(context, &id) == CUDA_SUCCESS;
  return driver().cuDevicePrimaryCtxRelease_v2(ordinal) == CUDA_SUCCESS && known ? id : 0;
}

}  // namespace

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void check_driver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  if (driver().cuGetErrorName(status, &name) != CUDA_SUCCESS) name = "an unknown status";
  throw RunError(text("{} failed with {}", call, name));
}

Context::Context() {
  REFOCAL_CUDA(cudaGetDevice(&ordinal_));
  id_ = primary_context_id(ordinal_);
  if (id_ == 0) throw RunError(text("cuda:{} has no working context", ordinal_));
  REFOCAL_DRIVER(cuDevicePrimaryCtxRetain, &handle_, ordinal_);
  REFOCAL_DRIVER(cuDevicePrimaryCtxRelease_v2, ordinal_);  // The runtime holds it.
}

void Context::release(const std::function<void()>& destroy) const noexcept {
  CUcontext own = nullptr;
  if (!is_alive() || driver().cuCtxGetCurrent(&own) != CUDA_SUCCESS) return;
  if (own == handle_) return destroy();
  if (driver().cuCtxSetCurrent(handle_) != CUDA_SUCCESS) return;
  destroy();
  driver().cuCtxSetCurrent(own);
}

bool Context::is_alive() const noexcept { return primary_context_id(ordinal_) == id_; }

}  // namespace refocal::cuda
