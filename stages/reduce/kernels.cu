#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/reduce/reduction.cuh"
#include "stages/reduce/deviation_kernels.hpp"
#include "stages/reduce/first_match_kernel.hpp"
#include "stages/reduce/radix_select_kernels.hpp"

namespace refocal {

REFOCAL_REDUCTION(statistics::DeviationReduction<float>);
REFOCAL_REDUCTION(statistics::DeviationReduction<double>);
REFOCAL_REDUCTION(statistics::DeviationReduction<Complex<float>>);
REFOCAL_REDUCTION(statistics::DeviationReduction<Complex<double>>);
REFOCAL_ROW_KERNEL(statistics::StandardDeviationKernel<float>);
REFOCAL_ROW_KERNEL(statistics::StandardDeviationKernel<double>);
REFOCAL_ROW_KERNEL(statistics::StandardDeviationKernel<Complex<float>>);
REFOCAL_ROW_KERNEL(statistics::StandardDeviationKernel<Complex<double>>);
REFOCAL_REDUCTION(statistics::FirstMatchReduction<float>);
REFOCAL_REDUCTION(statistics::FirstMatchReduction<double>);
REFOCAL_REDUCTION(statistics::FirstMatchReduction<std::int64_t>);
REFOCAL_REDUCTION(statistics::FirstMatchReduction<std::uint64_t>);
REFOCAL_REDUCTION(statistics::DigitReduction<float>);
REFOCAL_REDUCTION(statistics::DigitReduction<double>);
REFOCAL_ROW_KERNEL(statistics::AppendDigitKernel);
REFOCAL_REDUCTION(statistics::BelowMiddleReduction<float>);
REFOCAL_REDUCTION(statistics::BelowMiddleReduction<double>);
REFOCAL_ROW_KERNEL(statistics::MedianKernel<float>);
REFOCAL_ROW_KERNEL(statistics::MedianKernel<double>);

}  // namespace refocal
