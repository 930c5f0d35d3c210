#include "engine/backends/cuda/kernel.cuh"
#include "stages/focus/backproject/delays/eikonal_cuda.hpp"

namespace refocal {
namespace backproject {

template <class Real>
REFOCAL_ON_GPU void SweepPlanes<Real>::operator()() const {
  const auto [rows, columns, depths] = call.map.grid.counts;
  const auto sweep = [=, rows = rows, columns = columns, depths = depths](int corner, const auto& visit) {
    const auto turned = [&](int axis, int place, int count) {
      return (corner >> axis & 1) != 0 ? count - 1 - place : place;
    };
    bool changed = false;
    for (int sum = 0; sum <= rows + columns + depths - 3; ++sum) {
      const int first_row = std::max(sum - (columns - 1) - (depths - 1), 0);
      const int last_row = std::min(sum, rows - 1);
      const int width = std::min(columns, depths);
      for (int pair = threadIdx.x; pair < (last_row - first_row + 1) * width; pair += blockDim.x) {
        const int row = first_row + pair / width;
        const int column = std::max(sum - row - (depths - 1), 0) + pair % width;
        const int depth = sum - row - column;
        if (column < columns && depth >= 0)
          changed |= visit({turned(0, row, rows), turned(1, column, columns), turned(2, depth, depths)});
      }
      __syncthreads();
    }
    return __syncthreads_or(changed) != 0;
  };
  for (Index element = blockIdx.x; element < call.count; element += gridDim.x)
    Eikonal<Real>(call, element).solve(sweep);
}

}  // namespace backproject

REFOCAL_KERNEL(backproject::SweepPlanes<float>);
REFOCAL_KERNEL(backproject::SweepPlanes<double>);

}  // namespace refocal
