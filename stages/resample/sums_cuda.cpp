#include <bit>
#include <utility>

#include "engine/backends/cuda/for_each_row.hpp"
#include "stages/resample/sum_kernels.hpp"

namespace refocal::cuda {
namespace {

/// Returns false unless the sums are those of a decimation.
template <class Sample>
bool try_decimate(refocal::Stream& stream, const ResamplingSums<Sample>& sums) {
  if (sums.positions != nullptr || sums.up != 1) return false;
  const int lane_bits = std::bit_width(static_cast<unsigned>(std::min<Index>(sums.down, kWarp) - 1));
  const Index runs_per_line = ceil_div(sums.axis.outputs, kRunLength<Sample>);
  const Index blocks = ceil_div(sums.lines * runs_per_line << lane_bits, kDecimationThreads);
  if (blocks > kMaxGridBlocks) return false;
  launch(stream, {blocks, kDecimationThreads}, DecimateRuns<Sample>{sums, lane_bits, runs_per_line});
  return true;
}

/// Returns false if too few lines share the weights, or if an output has too many. The precision must be single.
template <class Sample>
bool try_shared_weights(refocal::Stream& stream, const ResamplingSums<Sample>& sums) {
  constexpr Index kMinLines = SharedWindow::kMinLines;
  if (sums.lines < kMinLines || sums.axis.taps + SharedWindow::kQuad - 1 > SharedWindow::kFirstWidth ||
      !std::in_range<int>(sums.lines))
    return false;
  // Loading the weights takes as long as many lines do, so there are only as many warps as can run at once.
  const Index tiles = ceil_div(sums.axis.outputs, kWarp * SharedWindow::kOutputs);
  const Index slabs =
      std::clamp<Index>(traits_of(stream).multiprocessors * kResidentWarps / tiles, 1, sums.lines / kMinLines);
  const Index blocks = tiles * slabs;
  if (blocks > kMaxGridBlocks) return false;
  launch(stream, {blocks, kWarp}, SumWithSharedWeights<Sample>{sums, tiles, slabs});
  return true;
}

}  // namespace

template <class Sample>
void resample(refocal::Stream& stream, const ResamplingSums<Sample>& sums) {
  if (try_decimate(stream, sums)) return;
  if constexpr (std::is_same_v<RealOf<Summed<Sample>>, float>) {
    if (try_shared_weights(stream, sums)) return;
  }
  cuda::for_each_row(stream, sums.lines, sums.axis.outputs, sums);
}

template void resample(refocal::Stream&, const ResamplingSums<std::int16_t>&);
template void resample(refocal::Stream&, const ResamplingSums<std::uint16_t>&);
template void resample(refocal::Stream&, const ResamplingSums<float>&);
template void resample(refocal::Stream&, const ResamplingSums<double>&);
template void resample(refocal::Stream&, const ResamplingSums<Complex<float>>&);
template void resample(refocal::Stream&, const ResamplingSums<Complex<double>>&);

}  // namespace refocal::cuda
