#pragma once

#include <cuda.h>

#include <memory>

#include "engine/backends/device.hpp"

namespace refocal::cuda {

class FftPlans;

std::unique_ptr<Event> make_event();
/// Both arguments must outlive the stream.
std::unique_ptr<Stream> make_stream(const GpuTraits& gpu, FftPlans& plans);

CUstream handle_of(Stream& stream);

}  // namespace refocal::cuda
