#include "engine/cuda/for_each_row.cuh"
#include "stages/common/band_kernel.hpp"
#include "stages/common/convert_kernel.hpp"
#include "stages/common/gain_kernel.hpp"
#include "stages/common/pick_kernel.hpp"
#include "stages/common/reframe_kernel.hpp"
#include "stages/common/walk_kernels.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(BandKernel<float>);
REFOCAL_ROW_KERNEL(BandKernel<double>);
REFOCAL_ROW_KERNEL(CombineKernel<float>);
REFOCAL_ROW_KERNEL(CombineKernel<double>);
REFOCAL_ROW_KERNEL(CombineKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(CombineKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(ConvertKernel<float>);
REFOCAL_ROW_KERNEL(ConvertKernel<double>);
REFOCAL_ROW_KERNEL(GainKernel<float>);
REFOCAL_ROW_KERNEL(GainKernel<double>);
REFOCAL_ROW_KERNEL(CollectKernel<std::uint8_t>);
REFOCAL_ROW_KERNEL(CollectKernel<std::uint16_t>);
REFOCAL_ROW_KERNEL(CollectKernel<std::uint32_t>);
REFOCAL_ROW_KERNEL(CollectKernel<std::uint64_t>);
REFOCAL_ROW_KERNEL(CollectKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(PickKernel<float>);
REFOCAL_ROW_KERNEL(PickKernel<double>);
REFOCAL_ROW_KERNEL(PickKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(PickKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(PrefixKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(PrefixKernel<Complex<double>>);
REFOCAL_ROW_KERNEL(ReframeKernel<float>);
REFOCAL_ROW_KERNEL(ReframeKernel<double>);
REFOCAL_ROW_KERNEL(ReframeKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(ReframeKernel<Complex<double>>);

}  // namespace refocal
