#include "engine/backends/cuda/marker.hpp"

#include <nvtx3/nvToolsExt.h>

namespace refocal::cuda {

void Marker::push(const char* name) { nvtxRangePushA(name); }
void Marker::pop() { nvtxRangePop(); }

}  // namespace refocal::cuda
