#pragma once

#include "engine/backends/cuda/launch.hpp"
#include "stages/focus/backproject/delays/eikonal.hpp"

namespace refocal::backproject {

/// A block solves for one element. Nodes whose numbers along the axes have the same sum share no difference, so a sweep
/// takes those together, one sum after the other.
template <class Real>
struct SweepPlanes {
  static constexpr cuda::LaunchBounds kBounds{512};
  EikonalCall<Real> call;
  REFOCAL_ON_GPU void operator()() const;
};

template <class Real>
void solve_eikonal_on_gpu(Stream& stream, const EikonalCall<Real>& call) {
  const auto [rows, columns, depths] = call.map.grid.counts;
  const auto threads = static_cast<int>(std::min<Index>(round_up(Index{rows} * std::min(columns, depths), cuda::kWarp),
                                                        SweepPlanes<Real>::kBounds.threads));
  cuda::launch(stream, {cuda::grid_for(call.count), threads}, SweepPlanes<Real>{call});
}

}  // namespace refocal::backproject
