#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/layout/extension_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(EndFitKernel<float>);
REFOCAL_ROW_KERNEL(EndFitKernel<double>);
REFOCAL_ROW_KERNEL(ExtendKernel<float>);
REFOCAL_ROW_KERNEL(ExtendKernel<double>);

}  // namespace refocal
