#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/fft/band_kernel.hpp"
#include "ops/fft/gather_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(BandKernel<float>);
REFOCAL_ROW_KERNEL(BandKernel<double>);
REFOCAL_ROW_KERNEL(PickKernel<float>);
REFOCAL_ROW_KERNEL(PickKernel<double>);
REFOCAL_ROW_KERNEL(PickKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(PickKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(PrefixKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(PrefixKernel<Complex<double>>);

}  // namespace refocal
