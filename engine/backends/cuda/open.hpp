#pragma once

#include <memory>

#include "engine/backends/device.hpp"
#include "engine/core/executor.hpp"

namespace refocal::cuda {

/// Throws RunError, with the reason, if the GPU or its driver cannot be used.
std::unique_ptr<Device> open_device(int ordinal, Executor& executor);

}  // namespace refocal::cuda
