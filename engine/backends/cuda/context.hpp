#pragma once

// Refocal works in each GPU's primary context, as the CUDA runtime does. So it shares memory with CuPy, PyTorch and
// MATLAB.

#include <functional>

#include "engine/backends/cuda/driver.hpp"

namespace refocal::cuda {

/// Makes a GPU's primary context the calling thread's, and starts it if need be. It then lasts until the process ends
/// or the host program resets it.
void make_current(int ordinal);

/// Remembers the context in which a resource was made. A program that shares the GPU, as MATLAB does, may reset it. Our
/// handles then name nothing, or something of that program's, and must not be released.
class Context {
 public:
  /// Takes the current one.
  Context();

  /// No other context of this process has had it, or will.
  [[nodiscard]] unsigned long long id() const { return id_; }
  [[nodiscard]] bool is_alive() const noexcept;

  /// Calls `destroy` with this context current, unless it has been reset, and then restores the thread's own context.
  void release(const std::function<void()>& destroy) const noexcept;

 private:
  CUcontext handle_ = nullptr;
  int ordinal_ = 0;
  unsigned long long id_ = 0;
};

}  // namespace refocal::cuda
