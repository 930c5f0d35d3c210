#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/convolve/overlap_save_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(ClearRecordsKernel);
REFOCAL_ROW_KERNEL(OutputPeakKernel<float>);
REFOCAL_ROW_KERNEL(OutputPeakKernel<double>);

REFOCAL_ROW_KERNEL(GatherKernel<float, float>);
REFOCAL_ROW_KERNEL(GatherKernel<float, Complex<float>>);
REFOCAL_ROW_KERNEL(GatherKernel<Complex<float>, float>);
REFOCAL_ROW_KERNEL(GatherKernel<Complex<float>, Complex<float>>);
REFOCAL_ROW_KERNEL(GatherKernel<double, double>);
REFOCAL_ROW_KERNEL(GatherKernel<double, Complex<double>>);
REFOCAL_ROW_KERNEL(GatherKernel<Complex<double>, double>);
REFOCAL_ROW_KERNEL(GatherKernel<Complex<double>, Complex<double>>);

}  // namespace refocal
