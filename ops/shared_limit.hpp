#pragma once

#include <atomic>
#include <limits>

namespace refocal::cuda {

/// Tests lower this, so that a block gets no more shared memory than on an older GPU.
inline std::atomic<int> shared_bytes_limit = std::numeric_limits<int>::max();

}  // namespace refocal::cuda
