#include "engine/cuda/for_each_row.cuh"
#include "stages/common/convert_kernel.hpp"
#include "stages/common/gain_kernel.hpp"
#include "stages/common/reframe_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(ConvertKernel<float>);
REFOCAL_ROW_KERNEL(ConvertKernel<double>);
REFOCAL_ROW_KERNEL(GainKernel<float>);
REFOCAL_ROW_KERNEL(GainKernel<double>);
REFOCAL_ROW_KERNEL(ReframeKernel<float>);
REFOCAL_ROW_KERNEL(ReframeKernel<double>);
REFOCAL_ROW_KERNEL(ReframeKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(ReframeKernel<Complex<double>>);

}  // namespace refocal
