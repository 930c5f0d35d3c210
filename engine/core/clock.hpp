#pragma once

#include <chrono>

namespace refocal {

/// Seconds on a clock that never jumps, from an arbitrary start.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace refocal
