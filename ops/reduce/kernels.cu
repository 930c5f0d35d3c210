#include "ops/reduce/reduction.cuh"
#include "ops/reduce/sum_and_extremes.hpp"

namespace refocal {

REFOCAL_FOLD(SumFold<float>);
REFOCAL_FOLD(SumFold<double>);
REFOCAL_FOLD(SumFold<Complex<float>>);
REFOCAL_FOLD(SumFold<Complex<double>>);
REFOCAL_FOLD(ExtremeFold<float>);
REFOCAL_FOLD(ExtremeFold<double>);

}  // namespace refocal
