#include "stages/convolve/fused_blocks.cuh"

namespace refocal::cuda {

template <class In, class Out, int kSizeBits, int kLineBits>
REFOCAL_ON_GPU void FilterBlocks<In, Out, kSizeBits, kLineBits>::operator()() const {
  const FusedBlocks<In, Out> blocks{call, kSizeBits > 0 ? BlockFft(kSizeBits, kLineBits) : BlockFft(call.fft)};
  BlockFft::Held held = blocks.gather();
  blocks.filter(held);
  blocks.finish(held);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define REFOCAL_FUSED_FILTERS(In, Out)         \
  REFOCAL_KERNEL(FilterBlocks<In, Out>);       \
  REFOCAL_KERNEL(FilterBlocks<In, Out, 6, 6>); \
  REFOCAL_KERNEL(FilterBlocks<In, Out, 7, 7>); \
  REFOCAL_KERNEL(FilterBlocks<In, Out, 10>);   \
  REFOCAL_KERNEL(FilterBlocks<In, Out, 11>);   \
  REFOCAL_KERNEL(FilterBlocks<In, Out, 12>)
// NOLINTEND(bugprone-macro-parentheses)

REFOCAL_FUSED_FILTERS(float, float);
REFOCAL_FUSED_FILTERS(float, Complex<float>);
REFOCAL_FUSED_FILTERS(Complex<float>, Complex<float>);

}  // namespace refocal::cuda
