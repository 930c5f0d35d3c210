#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/convolve/overlap_save_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(ClearRecordsKernel);
REFOCAL_ROW_KERNEL(OutputPeakKernel<float>);
REFOCAL_ROW_KERNEL(OutputPeakKernel<double>);

#define REFOCAL_OVERLAP_SAVE_KERNELS(In, Tap) \
  REFOCAL_ROW_KERNEL(GatherKernel<In, Tap>);  \
  REFOCAL_ROW_KERNEL(ScatterKernel<In, Tap>)

REFOCAL_OVERLAP_SAVE_KERNELS(float, float);
REFOCAL_OVERLAP_SAVE_KERNELS(float, Complex<float>);
REFOCAL_OVERLAP_SAVE_KERNELS(Complex<float>, float);
REFOCAL_OVERLAP_SAVE_KERNELS(Complex<float>, Complex<float>);
REFOCAL_OVERLAP_SAVE_KERNELS(double, double);
REFOCAL_OVERLAP_SAVE_KERNELS(double, Complex<double>);
REFOCAL_OVERLAP_SAVE_KERNELS(Complex<double>, double);
REFOCAL_OVERLAP_SAVE_KERNELS(Complex<double>, Complex<double>);

}  // namespace refocal
