#pragma once

#include <atomic>

#include "engine/core/index.hpp"

namespace refocal {

/// The 64-bit type that CUDA adds atomically.
using Count = unsigned long long;

/// Adds to a count that other threads may be adding to.
REFOCAL_HD inline void add_atomically(Count& count, Count more) {
#ifdef __CUDA_ARCH__
  atomicAdd(&count, more);
#else
  std::atomic_ref(count).fetch_add(more, std::memory_order_relaxed);
#endif
}

}  // namespace refocal
