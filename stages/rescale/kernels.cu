#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/rescale/rescale_kernels.hpp"

namespace refocal {

REFOCAL_REDUCTION(RangeReduction<float>);
REFOCAL_REDUCTION(RangeReduction<double>);
REFOCAL_REDUCTION(RangeReduction<Complex<float>>);
REFOCAL_REDUCTION(RangeReduction<Complex<double>>);
REFOCAL_ROW_KERNEL(RescaleKernel<float>);
REFOCAL_ROW_KERNEL(RescaleKernel<double>);
REFOCAL_ROW_KERNEL(RescaleKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(RescaleKernel<Complex<double>>);

}  // namespace refocal
