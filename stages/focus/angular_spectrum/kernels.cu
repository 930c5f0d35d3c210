#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/focus/angular_spectrum/autofocus_kernels.hpp"
#include "stages/focus/angular_spectrum/background_kernels.hpp"
#include "stages/focus/angular_spectrum/free_space_kernel.hpp"
#include "stages/focus/angular_spectrum/transfer_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(TransferKernel<float>);
REFOCAL_ROW_KERNEL(TransferKernel<double>);
REFOCAL_ROW_KERNEL(FreeSpaceKernel<float>);
REFOCAL_ROW_KERNEL(FreeSpaceKernel<double>);
REFOCAL_ROW_KERNEL(BackgroundKernel<float>);
REFOCAL_ROW_KERNEL(BackgroundKernel<double>);
REFOCAL_ROW_KERNEL(BackgroundKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(BackgroundKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(AmplitudeKernel<float>);
REFOCAL_ROW_KERNEL(AmplitudeKernel<double>);
REFOCAL_ROW_KERNEL(ChoiceKernel);
REFOCAL_REDUCTION(BorderReduction<float>);
REFOCAL_REDUCTION(BorderReduction<double>);
REFOCAL_REDUCTION(BorderReduction<Complex<float>>);
REFOCAL_REDUCTION(BorderReduction<Complex<double>>);
REFOCAL_REDUCTION(SharpnessReduction<float>);
REFOCAL_REDUCTION(SharpnessReduction<double>);

}  // namespace refocal
