#include "engine/cuda/for_each_row.cuh"
#include "stages/common/extension_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(EndLevelKernel<float>);
REFOCAL_ROW_KERNEL(EndLevelKernel<double>);
REFOCAL_ROW_KERNEL(ExtendKernel<float>);
REFOCAL_ROW_KERNEL(ExtendKernel<double>);

}  // namespace refocal
