#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/demodulate/carrier_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(WaveKernel<float>);
REFOCAL_ROW_KERNEL(WaveKernel<double>);
REFOCAL_ROW_KERNEL(HannKernel<float>);
REFOCAL_ROW_KERNEL(HannKernel<double>);
REFOCAL_REDUCTION(PeakReduction<float>);
REFOCAL_REDUCTION(PeakReduction<double>);

}  // namespace refocal
