#pragma once

#include "engine/backends/device.hpp"
#include "ops/count.hpp"
#include "ops/counters.hpp"

namespace refocal {

/// A count on the device, to which kernels add what they notice.
class DeviceCounter {
 public:
  explicit DeviceCounter(Device& device) : device_(device), count_(device.upload(std::vector<Count>{0})) {}

  [[nodiscard]] Count* address() const { return count_.as<Count>(); }

  /// Reads the count and resets it to 0. It synchronises, and the streams must be idle.
  Index take() {
    Count count = 0;
    device_.copy_now(address(), &count, sizeof count);
    if (const Count zero = 0; count != zero) device_.copy_now(&zero, address(), sizeof zero);
    return static_cast<Index>(count);
  }

 private:
  Device& device_;
  Buffer count_;
};

}  // namespace refocal
