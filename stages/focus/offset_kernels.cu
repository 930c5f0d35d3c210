#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {

REFOCAL_REDUCTION(TraceMeanReduction<float>);
REFOCAL_REDUCTION(TraceMeanReduction<double>);
REFOCAL_ROW_KERNEL(SubtractMeanKernel<float>);
REFOCAL_ROW_KERNEL(SubtractMeanKernel<double>);

}  // namespace refocal
