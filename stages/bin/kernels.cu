#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/bin/block_mean_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(BlockMeanKernel<float>);
REFOCAL_ROW_KERNEL(BlockMeanKernel<double>);
REFOCAL_ROW_KERNEL(BlockMeanKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(BlockMeanKernel<Complex<double>>);

}  // namespace refocal
