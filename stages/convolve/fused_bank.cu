#include "stages/convolve/fused_blocks.cuh"

namespace refocal::cuda {

template <class In, class Out, int kSizeBits>
REFOCAL_ON_GPU void FilterBankBlocks<In, Out, kSizeBits>::operator()() const {
  const BlockFft fft(kSizeBits, 0);
  BlockFft::Held spectrum = FusedBlocks<In, Out>{calls[0], fft}.gather();
  fft.forward(spectrum);
#pragma unroll 1
  for (int filter = 0; filter < count; ++filter) {
    const FusedBlocks<In, Out> blocks{calls[filter], fft};
    if (filter > 0) blocks.inherit_samples(calls[0].blocks);
    BlockFft::Held held = spectrum;
    blocks.apply_gains(held);
    fft.forward(held);
    conjugate(held);
    blocks.finish(held);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define REFOCAL_FUSED_BANKS(In, Out)             \
  REFOCAL_KERNEL(FilterBankBlocks<In, Out, 10>); \
  REFOCAL_KERNEL(FilterBankBlocks<In, Out, 11>); \
  REFOCAL_KERNEL(FilterBankBlocks<In, Out, 12>)
// NOLINTEND(bugprone-macro-parentheses)

REFOCAL_FUSED_BANKS(float, float);
REFOCAL_FUSED_BANKS(float, Complex<float>);
REFOCAL_FUSED_BANKS(Complex<float>, Complex<float>);

}  // namespace refocal::cuda
