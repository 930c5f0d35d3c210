#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/layout/reframe_kernel.hpp"
#include "ops/layout/strided_copy_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(StridedCopyKernel<std::uint8_t>);
REFOCAL_ROW_KERNEL(StridedCopyKernel<std::uint16_t>);
REFOCAL_ROW_KERNEL(StridedCopyKernel<std::uint32_t>);
REFOCAL_ROW_KERNEL(StridedCopyKernel<std::uint64_t>);
REFOCAL_ROW_KERNEL(StridedCopyKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(PrefixKernel<float>);
REFOCAL_ROW_KERNEL(PrefixKernel<double>);
REFOCAL_ROW_KERNEL(PrefixKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(PrefixKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(ReframeKernel<float>);
REFOCAL_ROW_KERNEL(ReframeKernel<double>);
REFOCAL_ROW_KERNEL(ReframeKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(ReframeKernel<Complex<double>>);

}  // namespace refocal
