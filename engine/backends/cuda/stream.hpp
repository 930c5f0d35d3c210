#pragma once

#include <memory>

#include "engine/backends/cuda/api.hpp"
#include "engine/backends/device.hpp"

namespace refocal::cuda {

class FftPlans;

std::unique_ptr<Event> make_event();
std::unique_ptr<Stream> make_stream(FftPlans& plans);

/// Clears a failure that cannot be thrown, as in a destructor, so that the next launch is not blamed for it.
void discard(cudaError_t status) noexcept;

}  // namespace refocal::cuda
