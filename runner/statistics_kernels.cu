#include "ops/reduce/reduction.cuh"
#include "runner/statistics_reduction.hpp"

namespace refocal {

REFOCAL_FOLD(StatisticsFold<float>);
REFOCAL_FOLD(StatisticsFold<double>);
REFOCAL_FOLD(StatisticsFold<Complex<float>>);
REFOCAL_FOLD(StatisticsFold<Complex<double>>);

}  // namespace refocal
