#include "engine/backends/cuda/api.hpp"
#include "stages/clutter/projection_kernel.hpp"

namespace refocal::clutter {
namespace {

constexpr int kProjectionThreads = 128;
constexpr int kRowsPerThread = 8;

/// A thread takes a few rows of one pixel. A warp's threads read the same weights, which the cache broadcasts.
template <Phase kPhase, class T>
__global__ void __launch_bounds__(kProjectionThreads)
    project(const Projection<T> projection, Index groups, Index tiles) {
  for (Index tile = Index{blockIdx.x} * kProjectionThreads + threadIdx.x; tile < tiles;
       tile += Index{gridDim.x} * kProjectionThreads) {
    Index ensemble = tile;
    const Index pixel = take_digit(ensemble, projection.shape.pixels);
    const Index group = take_digit(ensemble, groups);
    projection.template compute<kPhase, kRowsPerThread, 1>(ensemble, group * kRowsPerThread, pixel);
  }
}

template <Phase kPhase, class T>
void launch_phase(Stream& stream, const Projection<T>& projection) {
  const Index groups = ceil_div(projection.template rows<kPhase>(), kRowsPerThread);
  const Index tiles = projection.shape.batch * groups * projection.shape.pixels;
  const unsigned blocks = cuda::grid_for(ceil_div(tiles, kProjectionThreads));
  project<kPhase><<<blocks, kProjectionThreads, 0, cuda::handle_of(stream)>>>(projection, groups, tiles);
  REFOCAL_CUDA(cudaGetLastError());
}

}  // namespace

template <class T>
void project_on_gpu(Stream& stream, const Projection<T>& projection) {
  launch_phase<Phase::analysis>(stream, projection);
  launch_phase<Phase::synthesis>(stream, projection);
}

template void project_on_gpu(Stream&, const Projection<float>&);
template void project_on_gpu(Stream&, const Projection<double>&);
template void project_on_gpu(Stream&, const Projection<Complex<float>>&);
template void project_on_gpu(Stream&, const Projection<Complex<double>>&);

}  // namespace refocal::clutter
