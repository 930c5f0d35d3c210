#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/map/map_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(map::MapKernel<float>);
REFOCAL_ROW_KERNEL(map::MapKernel<double>);

}  // namespace refocal
