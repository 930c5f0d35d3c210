#include "ops/reduce/reduction.cuh"
#include "ops/reduce/sum_and_extremes.hpp"

namespace refocal {

REFOCAL_REDUCTION(SumReduction<float>);
REFOCAL_REDUCTION(SumReduction<double>);
REFOCAL_REDUCTION(SumReduction<Complex<float>>);
REFOCAL_REDUCTION(SumReduction<Complex<double>>);
REFOCAL_REDUCTION(ExtremeReduction<float>);
REFOCAL_REDUCTION(ExtremeReduction<double>);
REFOCAL_REDUCTION(ExtremeReduction<std::int64_t>);
REFOCAL_REDUCTION(ExtremeReduction<std::uint64_t>);

}  // namespace refocal
