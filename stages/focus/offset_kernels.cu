#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/offset_kernels.hpp"

namespace refocal {

REFOCAL_REDUCTION(BlockReduction<float>);
REFOCAL_REDUCTION(BlockReduction<double>);
REFOCAL_REDUCTION(BaselineReduction<float>);
REFOCAL_REDUCTION(BaselineReduction<double>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<float>);
REFOCAL_ROW_KERNEL(SubtractBaselineKernel<double>);

}  // namespace refocal
