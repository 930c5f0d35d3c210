#include "engine/cuda/for_each_row.cuh"
#include "stages/focus/transfer_kernel.hpp"

namespace refocal {

REFOCAL_ROW_KERNEL(TransferKernel<float>);
REFOCAL_ROW_KERNEL(TransferKernel<double>);

}  // namespace refocal
