#pragma once

#include <memory>

#include "engine/core/executor.hpp"
#include "engine/runtime/device.hpp"

namespace refocal::cuda {

/// Throws RunError, with the reason, if the GPU, its driver or cuFFT cannot be used.
std::unique_ptr<Device> open_device(int ordinal, Executor& executor);

}  // namespace refocal::cuda
