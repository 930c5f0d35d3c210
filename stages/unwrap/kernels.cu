#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/unwrap/line_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(UnwrapLinesKernel<float>);
REFOCAL_ROW_KERNEL(UnwrapLinesKernel<double>);

}  // namespace refocal
