#pragma once

// The fused kernels of overlap-save, and what the host must know of their shared memory.

#include "engine/backends/cuda/kernel.hpp"
#include "ops/fft/block_fft_shape.hpp"
#include "stages/convolve/cell_bound.hpp"
#include "stages/convolve/fused_blocks.hpp"

namespace refocal::cuda {

/// Where a thread block's samples begin, among the chunk's samples and its outputs.
struct BlockStart {
  WindowedLayout::Offsets box;
  Index along = 0;
  Index across = 0;
  /// The number of the first part's block.
  Index block = 0;
};

/// What a thread block's warps tell each other. It lies in shared memory, after the transforms' own.
struct alignas(16) SharedState {
  struct OfWarp {
    float sample_peak;
    float output_peak;
    float output_energy;
  };

  BlockStart start;
  std::array<OfWarp, kWarp> warps{};
};

/// After it come each thread's cell in each part, and then a word for each thread's slots.
inline int fused_shared_bytes(const BlockFftShape& fft, int parts) {
  return fft.shared_bytes() + int{sizeof(SharedState)} +
         fft.threads() * (parts * int{sizeof(CellMoments)} + int{sizeof(unsigned)});
}

/// One of the two axes of a block. The first transform goes along y, or along x if there is no y.
struct BlockSide {
  WindowedAxis axis;
  int step = 1;
  Index count = 1;
};

template <class In, class Out>
struct FusedCall {  // NOLINT(*-member-init): the shape has no default, so it is always given.
  /// Two real blocks, one after the other along the first axis, make a complex one.
  static constexpr int kParts = kIsComplex<Out> ? 1 : 2;

  WindowedLayout layout;
  const In* input;
  Out* output;
  Blocks blocks;
  RoundingModel<float> rounding;
  BlockSide along;
  BlockSide across;
  BlockFftShape fft;
  const Complex<float>* gains = nullptr;
  const CellProbe* cell_probes = nullptr;
  int cell_probe_count = 0;
  std::uint16_t* masks = nullptr;
  /// The number of thread blocks along the first axis.
  Index groups = 0;
};

/// The sides of the commonest blocks are constants, which makes faster code. With none, they are the call's.
template <class In, class Out, int kSizeBits = 0, int kLineBits = 0>
struct FilterBlocks {
  static constexpr LaunchBounds kBounds{BlockFftShape::kMaxThreads};
  FusedCall<In, Out> call;
  REFOCAL_ON_GPU void operator()() const;
};

/// A thread keeps its part of the samples' spectrum in registers, and each filter starts from that.
template <class In, class Out, int kSizeBits>
struct FilterBankBlocks {  // NOLINT(*-member-init): the calls have no default, so it is always given.
  static constexpr int kThreads = BlockFftShape(kSizeBits, 0).threads();
  static constexpr LaunchBounds kBounds{kThreads, 512 / kThreads};
  std::array<FusedCall<In, Out>, kFiltersAtOnce> calls;
  int count;
  REFOCAL_ON_GPU void operator()() const;
};

}  // namespace refocal::cuda
