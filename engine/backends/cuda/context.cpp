#include "engine/backends/cuda/context.hpp"

#include <mutex>
#include <set>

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
  return driver().cuDevicePrimaryCtxRelease(ordinal) == CUDA_SUCCESS && known ? id : 0;
}

bool is_first_use(unsigned long long context_id) {
  static std::mutex mutex;
  static std::set<unsigned long long> used;
  const std::lock_guard lock(mutex);
  return used.insert(context_id).second;
}

}  // namespace

void make_current(int ordinal) {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  REFOCAL_DRIVER(cuDevicePrimaryCtxRetain, &context, ordinal);
  REFOCAL_DRIVER(cuCtxGetId, context, &id);
  // The first reference is kept, since starting a context takes a large part of a second.
  if (!is_first_use(id)) REFOCAL_DRIVER(cuDevicePrimaryCtxRelease, ordinal);
  REFOCAL_DRIVER(cuCtxSetCurrent, context);
}

Context::Context() {
  REFOCAL_DRIVER(cuCtxGetCurrent, &handle_);
  REFOCAL_DRIVER(cuCtxGetDevice, &ordinal_);
  REFOCAL_DRIVER(cuCtxGetId, handle_, &id_);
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
