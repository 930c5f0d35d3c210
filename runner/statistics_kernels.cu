#include "ops/reduce/reduction.cuh"
#include "runner/statistics_reduction.hpp"

namespace refocal {

REFOCAL_REDUCTION(StatisticsReduction<float>);
REFOCAL_REDUCTION(StatisticsReduction<double>);
REFOCAL_REDUCTION(StatisticsReduction<Complex<float>>);
REFOCAL_REDUCTION(StatisticsReduction<Complex<double>>);

}  // namespace refocal
