#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/resample/decimation.cuh"
#include "stages/resample/shared_weights.cuh"

namespace refocal {

REFOCAL_KERNEL(cuda::DecimateRuns<std::int16_t>);
REFOCAL_KERNEL(cuda::DecimateRuns<std::uint16_t>);
REFOCAL_KERNEL(cuda::DecimateRuns<float>);
REFOCAL_KERNEL(cuda::DecimateRuns<double>);
REFOCAL_KERNEL(cuda::DecimateRuns<Complex<float>>);
REFOCAL_KERNEL(cuda::DecimateRuns<Complex<double>>);
REFOCAL_KERNEL(cuda::SumWithSharedWeights<std::int16_t>);
REFOCAL_KERNEL(cuda::SumWithSharedWeights<std::uint16_t>);
REFOCAL_KERNEL(cuda::SumWithSharedWeights<float>);
REFOCAL_KERNEL(cuda::SumWithSharedWeights<Complex<float>>);
REFOCAL_ROW_KERNEL(ResamplingSums<std::int16_t>);
REFOCAL_ROW_KERNEL(ResamplingSums<std::uint16_t>);
REFOCAL_ROW_KERNEL(ResamplingSums<float>);
REFOCAL_ROW_KERNEL(ResamplingSums<double>);
REFOCAL_ROW_KERNEL(ResamplingSums<Complex<float>>);
REFOCAL_ROW_KERNEL(ResamplingSums<Complex<double>>);
REFOCAL_ROW_KERNEL(InterpolationWeightsKernel<float>);
REFOCAL_ROW_KERNEL(InterpolationWeightsKernel<double>);

}  // namespace refocal
