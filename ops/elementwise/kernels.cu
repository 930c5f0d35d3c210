#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/elementwise/combine_kernel.hpp"
#include "ops/elementwise/convert_kernel.hpp"
#include "ops/elementwise/gain_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(CombineKernel<float>);
REFOCAL_ROW_KERNEL(CombineKernel<double>);
REFOCAL_ROW_KERNEL(CombineKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(CombineKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(ScaleKernel<float>);
REFOCAL_ROW_KERNEL(ScaleKernel<double>);
REFOCAL_ROW_KERNEL(ConvertKernel<float>);
REFOCAL_ROW_KERNEL(ConvertKernel<double>);
REFOCAL_ROW_KERNEL(GainKernel<float>);
REFOCAL_ROW_KERNEL(GainKernel<double>);

}  // namespace refocal
