#pragma once

#include <chrono>
#include <memory>

#include "engine/core/interface.hpp"

namespace refocal::platform {

/// Lets a thread that polls sleep for less than a millisecond, and lets others wake it. A condition variable would
/// sleep until the clock's next tick, which on Windows may be 16 ms away.
class Wakeup : public Interface {
 public:
  virtual void signal() = 0;

  /// Returns once there has been a signal since the last call, or after the timeout.
  virtual void wait(std::chrono::microseconds timeout) = 0;
};

std::unique_ptr<Wakeup> make_wakeup();

}  // namespace refocal::platform
