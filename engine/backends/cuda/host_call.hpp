#pragma once

// What a step needs to put host code among a GPU's work. None of it makes the caller wait.

#include <functional>

#include "engine/backends/device.hpp"

namespace refocal::cuda {

/// Holds the stream's later work back until the event's latest record is reached. Without a record it does nothing.
void wait_for(Stream& stream, const Event& event);

/// Runs `work` on a thread of the driver, after the stream's earlier work and before its later work. It must neither
/// throw nor call CUDA.
void call_on_host(Stream& stream, std::function<void()> work);

}  // namespace refocal::cuda
