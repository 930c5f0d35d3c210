#include "engine/backends/cuda/kernel.cuh"
#include "stages/clutter/projection_cuda.hpp"

namespace refocal {
namespace clutter {

template <Phase kPhase, class T>
REFOCAL_ON_GPU void ProjectTiles<kPhase, T>::operator()() const {
  for (Index tile = Index{blockIdx.x} * kProjectionThreads + threadIdx.x; tile < tiles;
       tile += Index{gridDim.x} * kProjectionThreads) {
    Index ensemble = tile;
    const Index pixel = take_digit(ensemble, projection.shape.pixels);
    const Index group = take_digit(ensemble, groups);
    projection.template compute<kPhase, kRowsPerThread, 1>(ensemble, group * kRowsPerThread, pixel);
  }
}

}  // namespace clutter

REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::analysis, float>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::analysis, double>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::analysis, Complex<float>>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::analysis, Complex<double>>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::synthesis, float>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::synthesis, double>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::synthesis, Complex<float>>);
REFOCAL_KERNEL(clutter::ProjectTiles<clutter::Phase::synthesis, Complex<double>>);

}  // namespace refocal
