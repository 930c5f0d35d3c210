#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/doppler/doppler_kernels.hpp"

namespace refocal {

REFOCAL_REDUCTION(doppler::LagReduction<float, double>);
REFOCAL_REDUCTION(doppler::LagReduction<double, double>);
REFOCAL_REDUCTION(doppler::LagReduction<Complex<float>, double>);
REFOCAL_REDUCTION(doppler::LagReduction<Complex<double>, double>);
REFOCAL_REDUCTION(doppler::LagReduction<Complex<float>, Complex<double>>);
REFOCAL_REDUCTION(doppler::LagReduction<Complex<double>, Complex<double>>);
REFOCAL_ROW_KERNEL(doppler::BoxMeanKernel);
REFOCAL_ROW_KERNEL(doppler::VelocityKernel<float>);
REFOCAL_ROW_KERNEL(doppler::VelocityKernel<double>);

}  // namespace refocal
