#include "engine/backends/cuda/api.hpp"
#include "stages/focus/backproject/delays/eikonal.hpp"

namespace refocal::backproject {
namespace {

constexpr int kMaxThreads = 512;

/// A block solves for one element. Nodes whose numbers along the axes have the same sum share no difference, so a sweep
/// takes those together, one sum after the other.
template <class Real>
__global__ void __launch_bounds__(kMaxThreads) sweep_planes(REFOCAL_IN_PLACE const EikonalCall<Real> call) {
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

}  // namespace

template <class Real>
void solve_eikonal_on_gpu(Stream& stream, const EikonalCall<Real>& call) {
  const auto [rows, columns, depths] = call.map.grid.counts;
  const auto threads = static_cast<unsigned>(
      std::min<Index>(round_up(Index{rows} * std::min(columns, depths), cuda::kWarp), kMaxThreads));
  sweep_planes<<<cuda::grid_for(call.count), threads, 0, cuda::handle_of(stream)>>>(call);
  REFOCAL_CUDA(cudaGetLastError());
}

template void solve_eikonal_on_gpu(Stream&, const EikonalCall<float>&);
template void solve_eikonal_on_gpu(Stream&, const EikonalCall<double>&);

}  // namespace refocal::backproject
