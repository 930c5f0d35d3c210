#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/median/bisection.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(median::SmallMedianKernel<float>);
REFOCAL_ROW_KERNEL(median::SmallMedianKernel<double>);
REFOCAL_ROW_KERNEL(median::LargeMedianKernel<float>);
REFOCAL_ROW_KERNEL(median::LargeMedianKernel<double>);

}  // namespace refocal
