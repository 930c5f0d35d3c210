#include "engine/cuda/for_each_row.cuh"
#include "stages/common/fold.cuh"
#include "stages/focus/angular_spectrum/autofocus_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(TransferKernel<float>);
REFOCAL_ROW_KERNEL(TransferKernel<double>);
REFOCAL_ROW_KERNEL(RefocusKernel<float>);
REFOCAL_ROW_KERNEL(RefocusKernel<double>);
REFOCAL_ROW_KERNEL(AmplitudeKernel<float>);
REFOCAL_ROW_KERNEL(AmplitudeKernel<double>);
REFOCAL_ROW_KERNEL(ChoiceKernel);
REFOCAL_FOLD(SharpnessFold<float>);
REFOCAL_FOLD(SharpnessFold<double>);

}  // namespace refocal
