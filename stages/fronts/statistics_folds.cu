#include "stages/common/fold.cuh"
#include "stages/fronts/statistics_fold.hpp"

namespace refocal {

REFOCAL_FOLD(StatisticsFold<float>);
REFOCAL_FOLD(StatisticsFold<double>);
REFOCAL_FOLD(StatisticsFold<Complex<float>>);
REFOCAL_FOLD(StatisticsFold<Complex<double>>);

}  // namespace refocal
