#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/convolve/volume_kernels.hpp"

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

REFOCAL_ROW_KERNEL(PlaceTapsKernel<float, float>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<float, Complex<float>>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<Complex<float>, float>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<Complex<float>, Complex<float>>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<double, double>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<double, Complex<double>>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<Complex<double>, double>);
REFOCAL_ROW_KERNEL(PlaceTapsKernel<Complex<double>, Complex<double>>);
REFOCAL_ROW_KERNEL(PlacePlanesKernel<float>);
REFOCAL_ROW_KERNEL(PlacePlanesKernel<double>);
REFOCAL_ROW_KERNEL(CellMomentsKernel<float>);
REFOCAL_ROW_KERNEL(CellMomentsKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(HeavyCellsKernel);

}  // namespace refocal
