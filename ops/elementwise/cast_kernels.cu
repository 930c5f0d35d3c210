#include "engine/backends/cuda/for_each_row.cuh"
#include "ops/elementwise/cast_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(CastKernel<float>);
REFOCAL_ROW_KERNEL(CastKernel<double>);
REFOCAL_ROW_KERNEL(CastKernel<std::int64_t>);
REFOCAL_ROW_KERNEL(CastKernel<std::uint64_t>);

}  // namespace refocal
