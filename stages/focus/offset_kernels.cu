#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {

REFOCAL_FOLD(TraceMeanFold<float>);
REFOCAL_FOLD(TraceMeanFold<double>);
REFOCAL_ROW_KERNEL(SubtractMeanKernel<float>);
REFOCAL_ROW_KERNEL(SubtractMeanKernel<double>);

}  // namespace refocal
