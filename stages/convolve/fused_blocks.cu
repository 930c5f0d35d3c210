#include <cuda_pipeline_primitives.h>

#include <bit>

#include "engine/core/error.hpp"
#include "ops/fft/block_fft.cuh"
#include "ops/shared_launch.cuh"
#include "stages/convolve/fused_blocks.hpp"

namespace refocal::cuda {
namespace {

/// One of the two axes of a block. The first transform goes along y, or along x if there is no y.
struct BlockSide {
  WindowedAxis axis;
  int step = 1;
  Index count = 1;
};

template <class In, class Tap>
struct FusedBlocks {
  using Out = Product<In, Tap>;
  /// Two real blocks, one after the other along the first axis, make a complex one.
  static constexpr int kParts = kIsComplex<Out> ? 1 : 2;
  static constexpr int kSlots = kParts * BlockFft::kHeld;

  FilterChunk<In, Tap> chunk;
  BlockSide along;
  BlockSide across;
  BlockFft fft{0, 0};
  const Complex<float>* gains = nullptr;

  /// Where a thread's line begins, among the chunk's samples and its outputs.
  struct Start {
    WindowedLayout::Offsets box;
    Index along = 0;
    Index across = 0;
  };

  [[nodiscard]] __device__ Start start_of(Index block) const {
    const Index left = take_digit(block, across.count) * across.step;
    const Index top = take_digit(block, along.count) * kParts * along.step;
    return {chunk.layout.box_offsets(block), top, left + fft.line()};
  }

  /// A thread's sample within its block's line, and then within the next block's.
  [[nodiscard]] __device__ int sample_of(int slot) const { return fft.first() + slot % BlockFft::kHeld * fft.gap(); }
  [[nodiscard]] __device__ int offset_of(int slot) const {
    return sample_of(slot) + slot / BlockFft::kHeld * along.step;
  }

  /// Through shared memory, as a loop that knows the boundaries is too long to unroll.
  [[nodiscard]] __device__ BlockFft::Held gather(const Start& start) const {
    In* const slots = reinterpret_cast<In*>(BlockFft::shared()) + threadIdx.x;
    const Index line = add_offsets(start.box.input, across.axis.locate(start.across));
    const WindowedAxis::Stretch stretch = along.axis.stretch(start.along, fft.size() + along.step);
    const Index stride = along.axis.input_stride;
    if (line != kNowhere && offset_of(0) >= stretch.begin && offset_of(kSlots - 1) < stretch.end) {
      const In* const first = chunk.input + line + stretch.origin;
      unrolled<kSlots>([&](auto slot) {
        __pipeline_memcpy_async(slots + slot * fft.threads(), first + offset_of(slot) * stride, sizeof(In));
      });
    } else {
#pragma unroll 1
      for (int slot = 0; slot < kSlots; ++slot) {
        const int i = offset_of(slot);
        const Index source =
            add_offsets(line, i >= stretch.begin && i < stretch.end ? stretch.origin + i * stride
                                                                    : along.axis.locate(start.along + i));
        if (source == kNowhere) {
          slots[slot * fft.threads()] = In{};
        } else {
          __pipeline_memcpy_async(slots + slot * fft.threads(), chunk.input + source, sizeof(In));
        }
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    BlockFft::Held held;
    unrolled<BlockFft::kHeld>([&](auto n) {
      held[n] = promote<BlockFft::Value>(slots[n * fft.threads()]);
      if constexpr (kParts == 2) held[n].im = slots[(n + BlockFft::kHeld) * fft.threads()];
    });
    return held;
  }

  __device__ void filter(BlockFft::Held& held) const {
    const int axes = fft.lines() > 1 ? 2 : 1;
    BlockFft current = fft;
#pragma unroll 1
    for (int done = 1;; ++done) {
      current.forward(held);
      if (done == 2 * axes) break;
      if (done == axes) {
        unrolled<BlockFft::kHeld>([&](auto k) { held[k] = held[k] * gains[threadIdx.x + k * fft.threads()]; });
        conjugate(held);
      } else {
        current = current.transpose(held);
      }
    }
    conjugate(held);
  }

  __device__ void scatter(const Start& start, const BlockFft::Held& held) const {
    if (fft.line() >= across.step || start.across >= across.axis.outputs) return;
    const Index stride = along.axis.output_stride;
    Out* const line = chunk.output + start.box.output + start.across * across.axis.output_stride + start.along * stride;
    const auto left = static_cast<int>(std::min<Index>(along.axis.outputs - start.along, kParts * along.step));
    const auto is_output = [&](int slot) { return sample_of(slot) < along.step && offset_of(slot) < left; };
    bool all_finite = true;
    unrolled<kSlots>([&](auto slot) {
      const BlockFft::Value value = held[slot % BlockFft::kHeld];
      if (slot < BlockFft::kHeld) all_finite &= is_finite(value);
      if (!is_output(slot)) return;
      if constexpr (kParts == 1) {
        line[offset_of(slot) * stride] = value;
      } else {
        line[offset_of(slot) * stride] = slot < BlockFft::kHeld ? value.re : value.im;
      }
    });
    if (all_finite) return;
#pragma unroll 1
    for (int slot = 0; slot < kSlots; ++slot) {
      if (!is_output(slot)) continue;
      const Index at = start.along + offset_of(slot);
      line[offset_of(slot) * stride] =
          sum_taps(chunk, start.box.input, 0, fft.lines() > 1 ? at : 0, fft.lines() > 1 ? start.across : at);
    }
  }
};

template <class In, class Tap>
__global__ void __launch_bounds__(BlockFft::kMaxThreads)
    filter_blocks(REFOCAL_IN_PLACE const FusedBlocks<In, Tap> call) {
  BlockFft::Held held = call.gather(call.start_of(blockIdx.x));
  call.filter(held);
  call.scatter(call.start_of(blockIdx.x), held);
}

int log2_of(Index size) { return std::countr_zero(static_cast<std::uint64_t>(size)); }

}  // namespace

bool holds_fused_block(Index samples) { return BlockFft(log2_of(samples), 0).shared_bytes() <= most_shared_bytes(); }

void filter_fused_blocks(refocal::Stream& stream, const FilterCall& call, const BlockAxis& y, const BlockAxis& x,
                         const Complex<float>* gains) {
  call.visit([&]<class In, class Tap>(const FilterChunk<In, Tap>& chunk) {
    if constexpr (std::is_same_v<RealOf<In>, float>) {
      FusedBlocks<In, Tap> blocks{chunk,
                                  {chunk.layout.y, static_cast<int>(y.step), y.count},
                                  {chunk.layout.x, static_cast<int>(x.step), x.count},
                                  {log2_of(y.size), log2_of(x.size)},
                                  gains};
      if (y.size == 1) {
        std::swap(blocks.along, blocks.across);
        blocks.fft = {log2_of(x.size), 0};
      }
      blocks.along.count = ceil_div(blocks.along.count, blocks.kParts);
      const Grid grid{chunk.layout.boxes * blocks.along.count * blocks.across.count, blocks.fft.threads(),
                      blocks.fft.shared_bytes()};
      const bool launched = try_launch(stream, grid, filter_blocks<In, Tap>, blocks);
      REFOCAL_CHECK(launched);
    }
  });
}

}  // namespace refocal::cuda
