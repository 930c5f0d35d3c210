#include "engine/backends/cuda/for_each_row.cuh"
#include "stages/resample/decimation.cuh"
#include "stages/resample/shared_weights.cuh"

namespace refocal {

template <class Sample>
void cuda::resample(refocal::Stream& stream, const ResamplingSums<Sample>& sums) {
  if (try_decimate(stream, sums)) return;
  if constexpr (std::is_same_v<RealOf<Summed<Sample>>, float>) {
    if (try_shared_weights(stream, sums)) return;
  }
  cuda::for_each_row(stream, sums.lines, sums.axis.outputs, sums);
}

template void cuda::resample(Stream&, const ResamplingSums<std::int16_t>&);
template void cuda::resample(Stream&, const ResamplingSums<std::uint16_t>&);
template void cuda::resample(Stream&, const ResamplingSums<float>&);
template void cuda::resample(Stream&, const ResamplingSums<double>&);
template void cuda::resample(Stream&, const ResamplingSums<Complex<float>>&);
template void cuda::resample(Stream&, const ResamplingSums<Complex<double>>&);
REFOCAL_ROW_KERNEL(InterpolationWeightsKernel<float>);
REFOCAL_ROW_KERNEL(InterpolationWeightsKernel<double>);

}  // namespace refocal
