#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/focus/stolt/join_kernel.hpp"
#include "stages/focus/stolt/remap_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(stolt::JoinKernel<float>);
REFOCAL_ROW_KERNEL(stolt::JoinKernel<double>);
REFOCAL_ROW_KERNEL(stolt::RemapKernel<float, false>);
REFOCAL_ROW_KERNEL(stolt::RemapKernel<float, true>);
REFOCAL_ROW_KERNEL(stolt::RemapKernel<double, false>);
REFOCAL_ROW_KERNEL(stolt::RemapKernel<double, true>);

}  // namespace refocal
