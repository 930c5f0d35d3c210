#include "engine/backends/cuda/kernel.cuh"
#include "engine/backends/cuda/probe.hpp"

namespace refocal {

REFOCAL_KERNEL(cuda::ProbeKernel);

}  // namespace refocal
