#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/fft/band_kernel.hpp"
#include "ops/fft/gather_kernel.hpp"
#include "ops/fft/pairs_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(BandKernel<float>);
REFOCAL_ROW_KERNEL(BandKernel<double>);
REFOCAL_ROW_KERNEL(PairBinsKernel<float>);
REFOCAL_ROW_KERNEL(PairBinsKernel<double>);
REFOCAL_ROW_KERNEL(LineGatherKernel<float>);
REFOCAL_ROW_KERNEL(LineGatherKernel<double>);
REFOCAL_ROW_KERNEL(LineGatherKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(LineGatherKernel<Complex<double>>);

}  // namespace refocal
